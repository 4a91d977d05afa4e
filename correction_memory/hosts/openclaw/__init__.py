"""The OpenClaw adapter."""

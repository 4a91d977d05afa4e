"""From text to candidate corrections. Pure functions."""

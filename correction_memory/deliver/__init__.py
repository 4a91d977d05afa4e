"""Agent types, choosing rules and the preamble."""

"""Correct a coding agent once, and it stays corrected."""

"""Measurements. Each module says how it is run."""

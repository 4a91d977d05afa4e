"""Duplicates and reversals: rules compared by what they want and what they forbid."""

"""Trains the detector's model. Not shipped."""

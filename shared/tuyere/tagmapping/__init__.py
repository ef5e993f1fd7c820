"""Guessing a plant's tag names and units, for setting up."""

"""Guesses which tags a plant's headings mean, and in what units."""

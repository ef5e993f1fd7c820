"""Exporting tags as a file."""

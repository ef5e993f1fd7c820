"""Fitting the default monitor. Start at model.py."""

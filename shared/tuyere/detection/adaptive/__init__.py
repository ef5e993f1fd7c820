"""The default monitor: prediction residuals into SVDD, with what a real plant needs around that. Start at model.py."""

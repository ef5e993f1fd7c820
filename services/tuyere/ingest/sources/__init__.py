"""Reads the plant's own systems. Start with `source.py`; `docs/reference/sources.md` is the manual."""

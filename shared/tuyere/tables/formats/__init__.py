"""Stage 1: opens a file or a DataFrame as grids of cells. Start at `opening.py`."""

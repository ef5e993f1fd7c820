"""Stage 2: finds a table's header (`header.py`), and then what each column is for (`structure.py`)."""

"""Times every feature through every interface that offers it. Start at `report.py`."""

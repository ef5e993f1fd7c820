"""Fits and scores on DataFrames, with scikit-learn's interface. `docs/reference/python.md` has examples."""

from tuyere.notebook.fault_monitor import FaultMonitor
from tuyere.notebook.reading import DataWarning, read
from tuyere.notebook.status_index import StatusIndex

__all__ = ["DataWarning", "FaultMonitor", "StatusIndex", "read"]

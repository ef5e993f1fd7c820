"""Fits and scores on DataFrames, with scikit-learn's interface. `docs/reference/python.md` has examples."""

from importlib import import_module
from typing import TYPE_CHECKING

from tuyere.notebook.calculating import calculate
from tuyere.notebook.exporting import export
from tuyere.notebook.reading import DataWarning, read

if TYPE_CHECKING:
    from tuyere.notebook.fault_monitor import FaultMonitor
    from tuyere.notebook.hearth_adviser import HearthAdviser
    from tuyere.notebook.status_index import StatusIndex

__all__ = ["DataWarning", "FaultMonitor", "HearthAdviser", "StatusIndex", "calculate", "export", "read"]

_ESTIMATOR_MODULES = {"FaultMonitor": "fault_monitor", "HearthAdviser": "hearth_adviser", "StatusIndex": "status_index"}


def __getattr__(name: str) -> object:
    """Import an estimator when it is first used, so that reading loads no model's code."""
    if name not in _ESTIMATOR_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_ESTIMATOR_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

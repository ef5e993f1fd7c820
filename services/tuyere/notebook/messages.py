"""The commands' notes and errors, in the words of someone who has parameters and DataFrames."""

import inspect
import warnings
from itertools import takewhile
from traceback import walk_stack


class DataWarning(UserWarning):
    """Something in the data was skipped, or a model goes on without it."""


def warn(*notes: str) -> None:
    """Each is shown at the caller's own line."""
    frames = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(inspect.currentframe()))
    depth = len([*takewhile(lambda module: module.startswith(("tuyere.", "sklearn.")), frames)])
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=depth + 1)

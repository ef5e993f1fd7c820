"""The fault monitor's methods. This module is quick to import, so the command line can use it."""

from enum import StrEnum


class MonitorMethod(StrEnum):
    ADAPTIVE = "adaptive"
    LINEAR = "linear"  # the default without its GRU, to show what the GRU adds
    PAPER = "paper"  # GRU-SVDD as published
    LSTM = "lstm"
    PCA = "pca"

    @property
    def is_published(self) -> bool:
        return self in (MonitorMethod.PAPER, MonitorMethod.LSTM, MonitorMethod.PCA)


DEFAULT_METHOD = MonitorMethod.ADAPTIVE
DEFAULT_EPOCHS = 20

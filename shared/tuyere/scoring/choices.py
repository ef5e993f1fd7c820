"""The status methods and factor analyses on offer. Importing this loads nothing heavy."""

from enum import StrEnum


class StatusMethod(StrEnum):
    DIRECTED = "directed"  # no parameter can raise the index by getting worse
    PAPER = "paper"


DEFAULT_METHOD = StatusMethod.DIRECTED
DEFAULT_HORIZON_H = 3
MAX_HORIZON_H = 24


class Extraction(StrEnum):
    PRINCIPAL = "principal"
    ULS = "uls"  # unweighted least squares
    GLS = "gls"  # generalised least squares
    ML = "ml"  # maximum likelihood
    IMAGE = "image"


class Rotation(StrEnum):
    VARIMAX = "varimax"
    QUARTIMAX = "quartimax"
    EQUAMAX = "equamax"
    NONE = "none"

"""The formats of an export."""

from enum import StrEnum


class Format(StrEnum):
    """Each value is the ending of a file's name."""

    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"

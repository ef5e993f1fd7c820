"""What the binary entries of the log have in common: a line that names the format, a line of JSON, and then arrays."""

from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tuyere.durations import to_microseconds
from tuyere.errors import InputError, first_problem
from tuyere.messages.schemas import EARLIEST, LATEST

VERSION = 1
_MAX_ROWS = 1_000_000  # more than fit in a message
_MAX_ERRORS_READ = 100


class BinaryHeader(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1]
    rows: int = Field(ge=1, le=_MAX_ROWS)

    @property
    def row_bytes(self) -> int:
        raise NotImplementedError


HeaderT = TypeVar("HeaderT", bound=BinaryHeader)


def split_payload(payload: bytes, header_type: type[HeaderT]) -> tuple[HeaderT, bytes]:
    """Return the header and the bytes of the arrays. Raises InputError if the header is wrong, or their length is."""
    line, _, arrays = payload.partition(b"\n")[2].partition(b"\n")
    try:
        header = header_type.model_validate_json(line)
    except ValidationError as error:
        raise InputError(_header_problem(error)) from error
    expected = header.rows * header.row_bytes
    if len(arrays) != expected:
        raise InputError(f"the block has {len(arrays):,} bytes of data, but its header says {expected:,}")
    return header, arrays


def require_valid_times(times: NDArray[np.int64]) -> None:
    if times.min() < to_microseconds(EARLIEST) or times.max() >= to_microseconds(LATEST):
        raise InputError(f"times must be from {EARLIEST.year} to {LATEST.year - 1}")


def _header_problem(error: ValidationError) -> str:
    if error.error_count() > _MAX_ERRORS_READ:  # reading them all could take seconds
        return f"the block's header is wrong in {error.error_count():,} places"
    if error.errors(include_url=False)[0]["loc"] == ("version",):
        return f"only block version {VERSION} is understood; upgrade Tuyere"
    return f"the block's header is wrong: {first_problem(error):.400}"

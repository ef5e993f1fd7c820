"""What a furnace id and a tag name may look like."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, StringConstraints, WithJsonSchema

from tuyere.errors import InputError

DEFAULT_FURNACE = "bf1"
MAX_TAG_LENGTH = 128
MAX_TAGS = 2000
FURNACE_ID_PATTERN = "[A-Za-z0-9][A-Za-z0-9_-]{0,31}"


@lru_cache(4096)
def furnace_id(text: str) -> str:
    """Validate an id and put it in lower case, because only MySQL would match `BF1` to `bf1`."""
    if not re.fullmatch(FURNACE_ID_PATTERN, text):
        raise InputError(f"{text[:40]!r} is not a furnace id; use up to 32 letters, digits, '-' and '_'")
    return text.lower()


FurnaceId = Annotated[
    str, AfterValidator(furnace_id), WithJsonSchema({"type": "string", "pattern": f"^{FURNACE_ID_PATTERN}$"})
]
TagName = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TAG_LENGTH)]

"""The options for reading a file whose form cannot be detected."""

import codecs
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from tuyere.errors import InputError
from tuyere.plant.date_order import DateOrder
from tuyere.plant.section import Section

NO_TAG_COLUMN = "none"


def _find_encoding(name: str) -> str:
    try:
        "a".encode(name)  # some codecs, such as hex, are not for text
    except (LookupError, ValueError):
        raise InputError(f"{name[:40]!r} is not an encoding; give one such as utf-8, cp1250 or gbk") from None
    return codecs.lookup(name).name


def _as_texts(given: Any) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(map(str, given if isinstance(given, list | tuple) else [given]))


_Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class ReadOptions(Section):
    """The same names serve as options of the commands, parameters of the notebook and keys of a folder source."""

    date_order: DateOrder | None = None
    encoding: Annotated[str, AfterValidator(_find_encoding)] | None = None
    tag_column: _Texts = ()
    value_column: _Texts = ()
    good_quality: _Texts = ()  # each is CODE or HEADING=CODE, and * stands for any


DEFAULT_OPTIONS = ReadOptions()

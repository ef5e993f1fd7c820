"""Refusing a second value for a parameter that takes one. FastAPI would silently keep the last."""

from collections import Counter
from typing import Any, get_args, get_origin

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params

from tuyere.api.problems import RefusedError


async def refuse_repeats(request: Request) -> None:
    """Every route depends on this."""
    counts = Counter(name for name, _ in request.query_params.multi_items())
    if counts.total() == len(counts):
        return
    for parameter in get_flat_params(request.scope["route"].dependant):
        if (count := counts[parameter.alias]) > 1 and not _is_list(parameter.field_info.annotation):
            raise RefusedError(f"{parameter.alias} is given {count} times, and takes one value here; give it once")


def _is_list(annotation: Any) -> bool:
    """
    >>> _is_list(list[str] | None), _is_list(str | None)
    (True, False)
    """
    return get_origin(annotation) in (list, set, frozenset, tuple) or any(map(_is_list, get_args(annotation)))

"""The one form of a long list."""

from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import Field

from tuyere.api.schemas import ResponseModel
from tuyere.storage.paging import Paging

MAX_LISTED = 1000

ItemT = TypeVar("ItemT")


class Page(ResponseModel, Generic[ItemT]):
    items: list[ItemT] = Field(description="Newest first")
    next: str | None = Field(description="The `cursor` of the next page; null on the last")


async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_LISTED, description="The most to list")] = 100,
    cursor: Annotated[str | None, Query(max_length=1000, description="The `next` of the page before")] = None,
) -> Paging:
    return Paging(limit, cursor)


PagingQuery = Annotated[Paging, Depends(_paging)]

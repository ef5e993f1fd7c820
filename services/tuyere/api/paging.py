"""The response and the query parameters of every long list."""

from collections.abc import Sequence
from typing import Annotated, Generic, Self, TypeVar

from fastapi import Depends, Query
from pydantic import Field

from tuyere.api.schemas import ResponseModel
from tuyere.storage.paging import Paging

MAX_PAGE_SIZE = 1000

ItemT = TypeVar("ItemT")


class Page(ResponseModel, Generic[ItemT]):
    items: list[ItemT] = Field(description="Newest first")
    next: str | None = Field(description="The `cursor` of the next page; null on the last")

    @classmethod
    def of(cls, rows: Sequence[object], cursor: str | None) -> Self:
        return cls(items=rows, next=cursor)


async def _paging(
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE, description="The most items to list")] = 100,
    cursor: Annotated[str | None, Query(max_length=1000, description="The `next` of the page before")] = None,
) -> Paging:
    return Paging(limit, cursor)


PagingQuery = Annotated[Paging, Depends(_paging)]

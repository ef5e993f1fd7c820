"""The base classes of the API's responses and request bodies, and the response of every long list."""

from collections.abc import Sequence
from typing import Annotated, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from tuyere.plant.states import Afterwards
from tuyere.storage.past_spans import PastSpan

MAX_TEXT_LENGTH = 2000  # of what an operator writes

ItemT = TypeVar("ItemT")


class ResponseModel(BaseModel):
    model_config = ConfigDict(from_attributes=True, frozen=True)


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Page(ResponseModel, Generic[ItemT]):
    items: list[ItemT] = Field(description="Newest first")
    next: str | None = Field(description="The `cursor` of the next page; null on the last")

    @classmethod
    def of(cls, rows: Sequence[object], cursor: str | None) -> Self:
        return cls(items=rows, next=cursor)


AfterwardsMark = Annotated[
    Afterwards | None, Field(description="Null if it was shown live. Otherwise it comes from scoring the stored past")
]
FoundAfterwards = Annotated[
    list[PastSpan], Field(description="The parts of the span whose results come from scoring the stored past")
]

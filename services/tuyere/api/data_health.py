"""The routes that say how data is getting in and out. Their docstrings are the OpenAPI descriptions."""

from datetime import datetime

from fastapi import APIRouter
from pydantic import Field

from tuyere.api.live.source_health import SourceHealth
from tuyere.api.paging import Page, PagingQuery
from tuyere.api.parameters import Context
from tuyere.api.problems import Problem
from tuyere.api.schemas import ResponseModel
from tuyere.storage import rejects, sources
from tuyere.storage.alarms import outbox
from tuyere.storage.schema.alarms import DeliveryStatus

router = APIRouter(tags=["intake"], responses={422: {"model": Problem, "description": "A bad parameter"}})


class RejectResponse(ResponseModel):
    id: int
    rejected_at: datetime
    topic: str
    origin: str = Field(description="Its partition and offset, its source, or REST")
    size: int = Field(description="In bytes")
    reason: str


class LossResponse(ResponseModel):
    noticed_at: datetime
    consumer: str
    topic: str
    partition: int
    messages: int | None = Field(description="Null if unknown")
    furnaces: list[str] = Field(description="Those of the partition")
    reason: str


class WebhookDelivery(ResponseModel):
    webhook: str
    event: str
    made_at: datetime
    fate: DeliveryStatus
    attempts: int
    due_at: datetime = Field(description="Of the next attempt or, unless it is waiting, the last")
    problem: str | None = Field(description="Why the last attempt failed")


@router.get("/sources")
def list_sources(context: Context) -> list[SourceHealth]:
    """The plant's systems that are polled, and how each is doing."""
    with context.database.connect() as connection:
        return [SourceHealth.of(entry, context.now()) for entry in sources.registered(connection)]


@router.get("/rejects")
def list_rejects(context: Context, paging: PagingQuery) -> Page[RejectResponse]:
    """The messages that could not be used, in whole or in part, and what sources have skipped."""
    with context.database.connect() as connection:
        found, following = rejects.list_rejects(connection, paging)
    return Page(items=list(map(RejectResponse.model_validate, found)), next=following)


@router.get("/losses")
def list_losses(context: Context, paging: PagingQuery) -> Page[LossResponse]:
    """The times that messages, readings or saved state were lost."""
    with context.database.connect() as connection:
        found, following = rejects.list_losses(connection, paging)
    return Page(items=list(map(LossResponse.model_validate, found)), next=following)


@router.get("/webhook-deliveries")
def list_deliveries(context: Context, paging: PagingQuery) -> Page[WebhookDelivery]:
    """What the webhooks have been told in the last 30 days, or have yet to be."""
    with context.database.connect() as connection:
        found, following = outbox.list_messages(connection, paging)
    return Page(items=list(map(WebhookDelivery.model_validate, found)), next=following)

"""The loops that tell a config's webhooks of alarms."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from math import inf

from sqlalchemy import Engine

from tuyere import settings
from tuyere.notifier.journal_to_outbox import clean_outbox, dispatch
from tuyere.notifier.outbox_to_webhook import WebhookSender
from tuyere.plant.config import Plant
from tuyere.runtime.supervisor import Opening, Turn

_REST_S, _TIDY_EVERY_S = 0.5, 60


def webhook_loops(plant: Plant, open_database: Callable[[], Engine]) -> dict[str, Opening]:
    """One for each, so that a slow receiver holds up no other. Raises InputError if one has no secret."""
    keys = {name: settings.WebhookSecret.load(name).key for name in plant.webhooks}

    @contextmanager
    def dispatching() -> Iterator[Turn]:
        database, tidied_at = open_database(), -inf

        def turn() -> bool:
            nonlocal tidied_at
            dispatch(database, plant.webhooks, datetime.now(UTC))
            if time.monotonic() - tidied_at > _TIDY_EVERY_S:
                clean_outbox(database, datetime.now(UTC))
                tidied_at = time.monotonic()
            time.sleep(_REST_S)
            return True

        yield turn

    @contextmanager
    def delivering(name: str) -> Iterator[Turn]:
        courier = WebhookSender(name, plant.webhooks[name], keys[name], open_database())

        def turn() -> bool:
            if not courier.deliver(datetime.now(UTC)):
                time.sleep(_REST_S)
            return True

        yield turn

    return {"dispatch": dispatching} | {f"webhook_{name}": partial(delivering, name) for name in plant.webhooks}

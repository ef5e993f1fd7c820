"""The notifier's workers, which send alarms to the config's webhooks."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from math import inf

from sqlalchemy import Engine

from tuyere import settings
from tuyere.notifier.journal_to_outbox import clean_outbox, dispatch
from tuyere.notifier.outbox_to_webhook import WebhookSender
from tuyere.plant.config import Plant
from tuyere.runtime.worker import Worker, Workers
from tuyere.streams.connections import StoreOpeners

_IDLE_S = 0.5
_CLEAN_EVERY_S = 60


def workers(stores: StoreOpeners, plant: Plant) -> Workers:
    """One worker fills the outbox. Each webhook has another, so that a slow receiver delays no other.

    Raises InputError if a webhook has no secret.
    """
    keys = {name: settings.WebhookSecret.load(name).key for name in plant.webhooks}

    def start_sender(name: str) -> Worker:
        return SenderWorker(WebhookSender(name, plant.webhooks[name], keys[name], stores.open_database()))

    senders = {f"webhook_{name}": partial(start_sender, name) for name in plant.webhooks}
    return {"dispatch": lambda: DispatchWorker(stores.open_database(), plant), **senders}


@dataclass
class DispatchWorker(Worker):
    """Turns new entries of the alarm journal into messages in the outbox."""

    database: Engine
    plant: Plant
    cleaned_at: float = -inf

    def run_once(self) -> bool:
        dispatch(self.database, self.plant.webhooks, datetime.now(UTC))
        if time.monotonic() - self.cleaned_at > _CLEAN_EVERY_S:
            clean_outbox(self.database, datetime.now(UTC))
            self.cleaned_at = time.monotonic()
        time.sleep(_IDLE_S)
        return True


@dataclass
class SenderWorker(Worker):
    """Posts the outbox's messages to one webhook."""

    sender: WebhookSender

    def run_once(self) -> bool:
        if not self.sender.deliver(datetime.now(UTC)):
            time.sleep(_IDLE_S)
        return True

"""Delivering one webhook's outbox, signed as Standard Webhooks has it."""

import hmac
import logging
from base64 import b64encode
from contextlib import closing
from datetime import datetime, timedelta

import structlog
import urllib3
from prometheus_client import Counter
from sqlalchemy import Engine

from tuyere.plant.webhooks import Webhook
from tuyere.storage.alarms import outbox
from tuyere.storage.alarms.outbox import OutboxMessage
from tuyere.storage.schema.alarms import DeliveryStatus

TIMEOUT_S = 10
FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=5), timedelta(minutes=5)
# If a process dies during an attempt, another makes the next one this much later.
_CLAIM = timedelta(seconds=3 * TIMEOUT_S)

# Its warning of an ill-formed answer quotes the address, which may itself be a secret.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)

FAILURES = Counter("tuyere_webhook_failures_total", "Attempts that a webhook did not accept", ["webhook"])


class WebhookSender:
    """Each letter arrives at least once. One that keeps failing holds up no other, so their order can change."""

    def __init__(self, name: str, webhook: Webhook, key: bytes, database: Engine) -> None:
        self._name, self._url, self._key, self._database = name, str(webhook.url), key, database
        authority = str(webhook.ca_file) if webhook.ca_file else None
        self._pool = urllib3.PoolManager(retries=False, timeout=TIMEOUT_S, ca_certs=authority)
        FAILURES.labels(name)

    def deliver(self, now: datetime) -> bool:
        """Try one letter that is due. Says whether there was one."""
        with self._database.connect() as connection:
            if not (letter := outbox.next_due(connection, self._name, now)):
                return False
        with self._database.begin() as connection:
            if not outbox.claim(connection, letter, now + _CLAIM):
                return True
        fate, due_at = DeliveryStatus.DELIVERED, now
        if problem := self._post(letter, now):
            fate, due_at = DeliveryStatus.WAITING, now + min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(letter.attempts, 10))
            FAILURES.labels(self._name).inc()
            if problem != letter.problem:
                structlog.get_logger().warning("a webhook was not delivered", webhook=self._name, cause=problem)
        with self._database.begin() as connection:
            outbox.conclude(connection, letter, fate, due_at, problem)
        return True

    def _post(self, letter: OutboxMessage, now: datetime) -> str | None:
        """Gives what went wrong, but never the address, which may itself be a secret."""
        body, stamp = letter.body.encode(), int(now.timestamp())
        signature = hmac.digest(self._key, f"{letter.message_id}.{stamp}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "Tuyere",
            "webhook-id": letter.message_id,
            "webhook-timestamp": str(stamp),
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }
        try:
            sent = self._pool.request("POST", self._url, body=body, headers=headers, preload_content=False)
        except urllib3.exceptions.NewConnectionError:
            return "it cannot be reached; check its url, and that it is running"
        except urllib3.exceptions.TimeoutError:
            return f"it did not answer within {TIMEOUT_S} s"
        except urllib3.exceptions.SSLError as error:
            return f"TLS failed ({error}); check its certificate and ca_file"
        except urllib3.exceptions.HTTPError:
            return "it hung up without an answer"
        with closing(sent):
            return None if 200 <= sent.status < 300 else f"it answered {sent.status}"

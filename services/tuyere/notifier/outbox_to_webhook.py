"""From the outbox to a webhook, by an HTTP request that is signed as Standard Webhooks specifies."""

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
from tuyere.runtime.retries import backoff_delay
from tuyere.storage.alarms import outbox
from tuyere.storage.alarms.outbox import OutboxMessage

TIMEOUT_S = 10
FIRST_RETRY_DELAY = timedelta(seconds=5)
MAX_RETRY_DELAY = timedelta(minutes=5)
# If a process dies during an attempt, another makes the next one this much later.
_CLAIM_TIME = timedelta(seconds=3 * TIMEOUT_S)

# Its warning about a malformed response quotes the URL, which may be a secret.
logging.getLogger("urllib3.connection").setLevel(logging.ERROR)

FAILURES = Counter("tuyere_webhook_failures_total", "Attempts that a webhook did not accept", ["webhook"])


class WebhookSender:
    """Sends each message at least once. One that keeps failing delays no other, so their order can change."""

    def __init__(self, name: str, webhook: Webhook, key: bytes, database: Engine) -> None:
        self._name = name
        self._url = str(webhook.url)
        self._key = key
        self._database = database
        ca_file = str(webhook.ca_file) if webhook.ca_file else None
        self._pool = urllib3.PoolManager(retries=False, timeout=TIMEOUT_S, ca_certs=ca_file)
        FAILURES.labels(name)

    def deliver(self, now: datetime) -> bool:
        """Try to send one message that is due, and return whether there was one. Blocks during the request."""
        with self._database.connect() as connection:
            if not (message := outbox.next_due(connection, self._name, now)):
                return False
        with self._database.begin() as connection:
            if not outbox.claim(connection, message, now + _CLAIM_TIME):
                return True
        due_at = now
        if problem := self._post(message, now):
            due_at += backoff_delay(message.attempts + 1, FIRST_RETRY_DELAY, MAX_RETRY_DELAY)
            FAILURES.labels(self._name).inc()
            if problem != message.problem:
                structlog.get_logger().warning("a webhook was not delivered", webhook=self._name, cause=problem)
        with self._database.begin() as connection:
            outbox.record_attempt(connection, message, problem, due_at)
        return True

    def _post(self, message: OutboxMessage, now: datetime) -> str | None:
        """Return what went wrong, or None. The text never has the URL, which may be a secret."""
        body = message.body.encode()
        timestamp = int(now.timestamp())
        signature = hmac.digest(self._key, f"{message.message_id}.{timestamp}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "Tuyere",
            "webhook-id": message.message_id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }
        try:
            response = self._pool.request("POST", self._url, body=body, headers=headers, preload_content=False)
        except urllib3.exceptions.NewConnectionError:
            return "it cannot be reached; check its url, and that it is running"
        except urllib3.exceptions.TimeoutError:
            return f"it did not answer within {TIMEOUT_S} s; check the network, and the receiver's load"
        except urllib3.exceptions.SSLError as error:
            return f"TLS failed; check its certificate and ca_file; details: {error}"
        except urllib3.exceptions.HTTPError:
            return "it hung up without an answer; check http or https in its url, and the receiver's log"
        with closing(response):
            status = response.status
        return None if 200 <= status < 300 else f"it answered {status}; {_cure(status)}"


def _cure(status: int) -> str:
    if 300 <= status < 400:
        return "a redirect is not followed, so give the final address as its url"
    if status in (401, 403):
        return "check that the receiver has the same secret, and that its clock is right"
    if status in (404, 405, 410):
        return "check the path in its url"
    return "look in the receiver's log for the cause"

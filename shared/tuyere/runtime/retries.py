"""How commands sit out an outage."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from tuyere.cli.output import print_note
from tuyere.errors import OutageError

OUTAGE_TIMEOUT_S = 300

T = TypeVar("T")


def retry_on_outage(work: Callable[[], T], longest_s: float = OUTAGE_TIMEOUT_S) -> T:
    """Try again through an outage, saying so once, and raise its OutageError if it lasts too long."""

    def report(attempt: RetryCallState) -> None:
        if attempt.attempt_number == 1 and attempt.outcome:
            print_note(f"waiting for {attempt.outcome.exception()}")

    retrying = Retrying(
        retry=retry_if_exception_type(OutageError),
        wait=wait_exponential(0.1, max=5),
        stop=stop_after_delay(longest_s),
        before_sleep=report,
        reraise=True,
    )
    return retrying(work)

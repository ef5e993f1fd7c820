"""Retries and back-off. No other module has its own."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from tuyere.errors import OutageError
from tuyere.runtime.console import print_note

OUTAGE_TIMEOUT_S = 300

T = TypeVar("T")
DelayT = TypeVar("DelayT", float, timedelta)


def retry_on_outage(work: Callable[[], T], timeout_s: float = OUTAGE_TIMEOUT_S, *, quiet: bool = False) -> T:
    """Call `work` until it does not raise OutageError, and return its result.

    Blocks during an outage, and prints one note about it unless `quiet`. Raises the OutageError after `timeout_s`.
    """

    def report(attempt: RetryCallState) -> None:
        if attempt.attempt_number == 1 and attempt.outcome and not quiet:
            print_note(f"waiting for {attempt.outcome.exception()}")

    retrying = Retrying(
        retry=retry_if_exception_type(OutageError),
        wait=wait_exponential(0.1, max=5),
        stop=stop_after_delay(timeout_s),
        before_sleep=report,
        reraise=True,
    )
    return retrying(work)


def backoff_delay(failures: int, first: DelayT, longest: DelayT) -> DelayT:
    """Return how long to wait after this many failures in a row, for a loop that keeps its own schedule.

    The delay is `first` after one failure, and doubles with each further one, up to `longest`.

    >>> [backoff_delay(failures, 1.0, 5.0) for failures in (1, 2, 3, 4, 10_000)]
    [1.0, 2.0, 4.0, 5.0, 5.0]
    """
    attempt = RetryCallState(Retrying(), fn=None, args=(), kwargs={})
    attempt.attempt_number = failures
    factor = wait_exponential(max=2**20)(attempt)  # a much larger factor would overflow a timedelta
    return min(first * factor, longest)

"""How long data may be missing before it counts as stopped."""

MISSED_DELIVERIES = 3
# A screen's answer may be 1 s old, and it asks every 2 s. This leaves it time to say so within 15 s.
MIN_SILENCE_S = 12


def longest_silence_s(interval_s: float | None) -> float:
    """Return the silence that is allowed for data that usually comes at this interval.

    >>> [longest_silence_s(interval_s) for interval_s in (None, 1, 60)]
    [12, 12, 180]
    """
    return max(MIN_SILENCE_S, MISSED_DELIVERIES * (interval_s or 0))

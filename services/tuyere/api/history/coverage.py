"""How much of a span a figure covers."""

from datetime import datetime

from tuyere.storage.spans import Span


def coverage(covered_s: float, span: Span, now: datetime) -> float:
    """The future is not counted, so that a shift under way can be fully covered."""
    past_s = Span(span.start, min(span.end, now)).seconds
    return round(min(1, covered_s / (past_s if past_s > 0 else span.seconds)), 4) if covered_s else 0

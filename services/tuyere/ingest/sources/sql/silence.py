"""Distinguishes a table of changes whose writer has died from one whose tags are steady. Neither gets new rows."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from tuyere.ingest.sources.source import SourceSample
from tuyere.messages.schemas import EARLIEST, LATEST, MAX_SILENCE

# Fewer tags than this may well all be steady, and no furnace keeps this many still.
MIN_CHANGING_TAGS = 3
SHORTEST_SILENCE = timedelta(seconds=15)
_SHORT_SILENCE = timedelta(minutes=1)
_FEWEST_GAPS = 20
_MOST_GAPS = 200
_USUAL_GAPS = 5


class SilenceDetector:
    """How long all of a source's tags may be silent: as configured, or else far longer than their recent gaps."""

    def __init__(self, tags: int, configured_s: float | None, learned_s: float | None) -> None:
        self.learned_s = learned_s
        default = LATEST - EARLIEST if tags < MIN_CHANGING_TAGS else None
        self._fixed = timedelta(seconds=configured_s) if configured_s else default
        self._changed_names: set[str] = set()
        self._seconds: list[datetime] = []

    @property
    def longest_silence(self) -> timedelta:
        return self._fixed or (timedelta(seconds=self.learned_s) if self.learned_s else MAX_SILENCE)

    @property
    def changes_often(self) -> bool:
        """Whether changes come so often that waiting for the next costs little."""
        return not self._fixed and self.longest_silence <= _SHORT_SILENCE

    def observe(self, changes: Sequence[SourceSample]) -> None:
        self._changed_names.update(change.name for change in changes)
        seconds = {time.replace(microsecond=0) for time in {change.time for change in changes}}
        self._seconds = sorted(seconds.union(self._seconds))[-_MOST_GAPS - 1 :]
        gaps = sorted(later - earlier for earlier, later in pairwise(self._seconds))
        if len(gaps) >= _FEWEST_GAPS and len(self._changed_names) >= MIN_CHANGING_TAGS:
            self.learned_s = max(SHORTEST_SILENCE, _USUAL_GAPS * gaps[len(gaps) * 9 // 10]).total_seconds()

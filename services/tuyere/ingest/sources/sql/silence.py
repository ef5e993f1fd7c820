"""Telling a table of changes whose writer has died from one whose tags are steady. Both say nothing."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from tuyere.ingest.sources.source import SourceSample
from tuyere.messages.schemas import EARLIEST, LATEST, MAX_SILENCE

# Fewer tags than this may well all be steady, and no furnace keeps this many still.
LIVELY_TAGS = 3
SHORTEST_SILENCE = timedelta(seconds=15)
_BRISK_SILENCE = timedelta(minutes=1)
_FEWEST_GAPS, _MOST_GAPS, _USUAL_GAPS = 20, 200, 5


class SilenceDetector:
    """How long all of a source's tags may be silent: as it is set, or else far longer than they have been of late."""

    def __init__(self, tags: int, set_s: float | None, learned_s: float | None) -> None:
        self.learned_s = learned_s
        self._set = timedelta(seconds=set_s) if set_s else LATEST - EARLIEST if tags < LIVELY_TAGS else None
        self._moved: set[str] = set()
        self._seconds: list[datetime] = []

    @property
    def longest_silence(self) -> timedelta:
        return self._set or (timedelta(seconds=self.learned_s) if self.learned_s else MAX_SILENCE)

    @property
    def is_brisk(self) -> bool:
        """Whether changes come so often that waiting for the next costs little."""
        return not self._set and self.longest_silence <= _BRISK_SILENCE

    def feel(self, changes: Sequence[SourceSample]) -> None:
        self._moved.update(change.name for change in changes)
        seconds = {time.replace(microsecond=0) for time in {change.time for change in changes}}
        self._seconds = sorted(seconds.union(self._seconds))[-_MOST_GAPS - 1 :]
        gaps = sorted(later - earlier for earlier, later in pairwise(self._seconds))
        if len(gaps) >= _FEWEST_GAPS and len(self._moved) >= LIVELY_TAGS:
            self.learned_s = max(SHORTEST_SILENCE, _USUAL_GAPS * gaps[len(gaps) * 9 // 10]).total_seconds()

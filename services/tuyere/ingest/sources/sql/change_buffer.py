"""A table's recent changes, from which any stretch of held readings can be worked out again."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain

from tuyere.ingest.sources.sample_and_hold import SampleAndHold
from tuyere.ingest.sources.source import SourceSample
from tuyere.ingest.sources.sql.silence import SilenceDetector
from tuyere.ingest.sources.tagmap import TagMap
from tuyere.messages.schemas import EARLIEST, Readings


class ChangeBuffer:
    """Values are held only as long after the last change of any tag as `pulse` allows."""

    def __init__(
        self, tags: TagMap, step: timedelta, pulse: SilenceDetector, start: datetime, earlier: Iterable[SourceSample]
    ) -> None:
        self._tags, self._step, self.pulse = tags, step, pulse
        self._before = {sample.name: sample for sample in earlier}
        self._recent: list[SourceSample] = []
        self._last_forgotten = max((s.time for s in self._before.values() if s.time < start), default=EARLIEST)

    def readings(self, start: datetime, end: datetime, samples: Sequence[SourceSample]) -> Iterator[Readings]:
        """After `start` and up to `end`. The samples replace whatever was known of that time or later.

        One at `start` is no sign of life: the historian makes one up for each tag.
        """
        first = bisect_right(samples, start, key=_time)
        earlier, changes = self._recent[: bisect_right(self._recent, start, key=_time)], samples[first:]
        self._recent = [*earlier, *changes]
        self.pulse.feel(changes)
        hold = SampleAndHold(self._tags, self._step, start)
        yield from hold.advance(chain(self._before.values(), earlier, samples[:first]), start)
        if not earlier:
            self._before |= {sample.name: sample for sample in samples[:first]}

        silence = self.pulse.longest_silence
        last, run = earlier[-1].time if earlier else self._last_forgotten, list[SourceSample]()
        for change in changes[: bisect_right(changes, end, key=_time)]:
            if change.time - last > silence:
                yield from hold.advance(run, last + silence)
                hold.time, run = max(hold.time, change.time - timedelta.resolution), []
            run.append(change)
            last = change.time
        yield from hold.advance(run, min(end, last + silence))

    def after(self, time: datetime) -> list[SourceSample]:
        return self._recent[bisect_right(self._recent, time, key=_time) :]

    def forget(self, until: datetime) -> None:
        """No stretch will start before this."""
        if count := bisect_right(self._recent, until, key=_time):
            self._before |= {sample.name: sample for sample in self._recent[:count]}
            self._last_forgotten, self._recent = self._recent[count - 1].time, self._recent[count:]


def _time(sample: SourceSample) -> datetime:
    return sample.time

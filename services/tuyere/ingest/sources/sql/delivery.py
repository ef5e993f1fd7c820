"""Tracks how far a table has delivered its rows, by its own clock, and which of its tags come later than the rest."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

from tuyere.durations import HOUR, MINUTE
from tuyere.ingest.sources.source import SourceSample
from tuyere.messages.schemas import EARLIEST

# Rows are looked for this far behind a table's newest: a batch of 10 minutes, 2 minutes late, and a margin.
LONGEST_DELAY = 13 * MINUTE
# Any row may be this late, even among punctual rows of its own tag.
_SHORTEST_OVERLAP = 3 * MINUTE
# Tags are asked for in groups of like age, so that a silent one does not make the others' rows be read again.
_AGES = MINUTE, 4 * MINUTE, LONGEST_DELAY
_DELAYS_KEPT = 5
_DELAY_MEMORY = HOUR
_NO_DELAY = timedelta(0)


class _RecentDelays:
    """The last few delays, each of which is remembered for a while."""

    def __init__(self) -> None:
        self._seen: deque[tuple[datetime, timedelta]] = deque(maxlen=_DELAYS_KEPT)

    def add(self, now: datetime, delay: timedelta) -> None:
        self._seen.append((now, delay))

    def longest(self, now: datetime) -> timedelta:
        return max((delay for time, delay in self._seen if now - time <= _DELAY_MEMORY), default=_NO_DELAY)


class DeliveryTracker:
    """`newest` is the latest stamp so far. `allowed` is how long a row may take to show without being late."""

    def __init__(self, names: Iterable[str], allowed: timedelta, poll_interval: timedelta) -> None:
        self.newest = EARLIEST
        self._allowed = allowed
        self._poll_interval = poll_interval
        self._newest_of = dict.fromkeys(names, EARLIEST)
        self._polls: deque[tuple[datetime, datetime]] = deque()  # when, and the newest stamp by then
        self._behind_clock = _RecentDelays()
        self._behind_others: dict[str, _RecentDelays] = defaultdict(_RecentDelays)

    def is_new(self, sample: SourceSample) -> bool:
        return sample.time > self._newest_of.get(sample.name, sample.time)

    def observe(self, samples: Iterable[SourceSample], now: datetime) -> None:
        """Learn from samples, oldest first. A new one was missing at the last poll, which gives its least delay."""
        new = list(filter(self.is_new, samples))
        if not new:
            return
        if self._polls:
            polled_at, newest_then = self._polls[-1]
            self._behind_clock.add(now, self._delay(polled_at - new[0].time))
            oldest_new = {sample.name: sample.time for sample in reversed(new)}
            for name, time in oldest_new.items():
                delay = min(self._delay(newest_then - time), LONGEST_DELAY)
                if delay or name in self._behind_others:
                    self._behind_others[name].add(now, delay)
        self._newest_of |= {sample.name: sample.time for sample in new}
        self.newest = max(self.newest, new[-1].time)

    def end_poll(self, now: datetime) -> None:
        self._polls.append((now, self.newest))
        while len(self._polls) > 1 and self._polls[1][0] <= now - self._allowed:
            self._polls.popleft()

    def watermark_by_rows(self, now: datetime) -> datetime:
        """Return the time up to which the table's own rows show that it has delivered."""
        shown = [newest for polled_at, newest in self._polls if polled_at <= now - self._allowed]
        return max([self.newest - self._allowed, *shown])

    def watermark_by_clock(self, now: datetime) -> datetime:
        """Return how far the table has usually delivered by now. This is for one that may be silent for long."""
        delay = min(self._behind_clock.longest(now), 2 * LONGEST_DELAY)
        return max(self.watermark_by_rows(now), now - self._allowed - delay)

    def late_names(self, until: datetime, now: datetime) -> dict[str, datetime]:
        """Return the names that have not been delivered up to `until`, each with the time that it has reached."""
        reached = {
            name: max(self._newest_of[name], until - delays.longest(now))
            for name, delays in self._behind_others.items()
        }
        return {name: time for name, time in reached.items() if time < until}

    def lagging_groups(self, time: datetime) -> Iterator[tuple[list[str], datetime]]:
        """Yield groups of the names with no row since `time`, each with the time from which it may still get rows."""
        groups = defaultdict(list)
        for name, newest in self._newest_of.items():
            if newest < time:
                groups[next((age for age in _AGES if time - newest <= age), None)].append(name)
        for names in groups.values():
            yield names, max(time - LONGEST_DELAY, min(self._newest_of[name] for name in names))

    @property
    def open_from(self) -> datetime:
        """The earliest time that rows may still come for."""
        oldest = min([self.newest - _SHORTEST_OVERLAP, *self._newest_of.values()])
        return max(oldest, self.newest - LONGEST_DELAY)

    def _delay(self, at_least: timedelta) -> timedelta:
        return at_least + self._poll_interval if at_least > self._allowed else _NO_DELAY

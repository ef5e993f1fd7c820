"""Tells how long a tag may keep one value before its sensor seems frozen or stopped. Times are in seconds."""

from msgspec import Struct

from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.plant.tags import known_tag
from tuyere.streams.rhythm import TagRhythm

# A tag is frozen after this many times its longest run of one value, and at least this many readings and this long.
FREEZE_FACTOR = 5
FEWEST_READINGS = 20
SHORTEST_FREEZE_S = (30 * MINUTE).total_seconds()
# Until it has changed this often, little is known of its runs, and it gets longer.
FEWEST_CHANGES = 10
FIRST_FREEZE_S = (2 * HOUR).total_seconds()
RUN_HALF_LIFE_S = DAY.total_seconds()


class Runs(Struct, forbid_unknown_fields=True):
    """The runs in which a tag has kept one value. Old ones count less and less towards `longest_s`."""

    count: int = 0
    longest_s: float = 0

    def add(self, run_s: float, rhythm: TagRhythm) -> None:
        """One freeze must not make the next look ordinary."""
        ordinary_s = min(run_s, self.freeze_s(rhythm))
        self.longest_s = max(ordinary_s, self.longest_s * 0.5 ** (ordinary_s / RUN_HALF_LIFE_S))
        self.count += 1

    def freeze_s(self, rhythm: TagRhythm) -> float:
        shortest_s = SHORTEST_FREEZE_S if self.count >= FEWEST_CHANGES else FIRST_FREEZE_S
        return max(shortest_s, FREEZE_FACTOR * self.longest_s, FEWEST_READINGS * rhythm.gap * rhythm.is_regular)

    def may_be_steady(self, name: str, value: float) -> bool:
        """Whether a healthy tag may repeat this value for ever, as a switch, a set point or a shut valve does."""
        tag = known_tag(name)
        if tag and not tag.setting:
            return False
        return value == 0 or self.count < FEWEST_CHANGES

"""What describes a tag. The known tags are listed in `tags` and `formulas`."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

# A plant has any number of uptakes, stock rods, cooling zones and tapholes. Each is named by its family and a number.
FAMILIES = ("top_temperature", "stockline", "heat_load", "hot_metal_temperature")
NUMBERED_TAG = re.compile(rf"({'|'.join(FAMILIES)})_(\d{{1,2}})")


class Kind(StrEnum):
    """How a tag's values arise, which decides how they become an hourly figure."""

    READING = "reading"  # sampled all the time: averaged
    LAB = "lab"  # one value a sample: carried forward
    CHARGE = "charge"  # an amount put in at the top: summed


class Better(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"
    TARGET = "target"
    NEITHER = "neither"

    @property
    def sign(self) -> int:
        return {Better.HIGHER: 1, Better.LOWER: -1}.get(self, 0)


@dataclass(frozen=True)
class Tag:
    """A variable. Outside `low` to `high` a value is a broken measurement on any furnace in blast.

    A `setting` is chosen by operators, so a change in it is no fault. `swing` is the plant's own figure for how
    far the tag moves in normal running, and `target` is the value that the plant aims for.

    `usual` is the range on furnaces of 300 to 6,000 m³ in blast. It is general ironmaking practice, drawn wide:
    it catches a wrong unit, not a badly run furnace.

    A calculated tag has the plant's `formula`. `watch` says whether the fault monitor takes it, if the plant chose.
    """

    name: str
    label: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    better: Better = Better.NEITHER
    kind: Kind = Kind.READING
    setting: bool = False
    swing: float | None = None
    target: float | None = None
    usual: tuple[float, float] | None = None
    formula: str = ""
    watch: bool | None = None

    @property
    def best_value(self) -> float | None:
        """The target, if nearer to it is better. Models take no other target, which is only for reports."""
        return self.target if self.better is Better.TARGET else None


def numbered(family: str, names: Iterable[str]) -> list[str]:
    """Return the names that are numbered members of a family.

    >>> numbered("stockline", ["stockline", "stockline_2", "top_temperature_1"])
    ['stockline_2']
    """
    prefix = f"{family}_"
    return [name for name in names if name.startswith(prefix) and NUMBERED_TAG.fullmatch(name)]

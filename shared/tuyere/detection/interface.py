"""What any method makes of a batch of steps, before it becomes verdicts and alarms."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from tuyere.detection.inputs import InputSpec, StepBatch
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.messages.results import Clue, Diagnosis
from tuyere.models.modelfile import Array, Manifest
from tuyere.plant.states import CautionCause, SensorFault, State

# A code in `Findings.faults` is a position here.
FAULT_CODES = (None, *SensorFault)
MOST_CLUES = 3


class CautionSignal(NamedTuple):
    """One cause for caution, a row a step. `level` is 0 when calm, 1 where a caution begins, and NaN if unknown."""

    cause: CautionCause
    level: Array
    evidence: Callable[[int], list[Clue]]


@dataclass(frozen=True)
class DetectionBatch:
    """A row a step. `statistic` is D², or NaN where the step could not be judged; `states` says why, if not NORMAL.

    `contributions`, `actual`, `expected` and `drift` have a column for each of `signals`, and `faults` one for each of
    the intake's tags. So has `unsound_steps`: the steps since the tag's last good reading, or NaN if none was seen.
    `drift` is the departure from the level in training, in swings or standard deviations. A
    `tripped` step raises the alarm at once, and a `restrained` one, in which operators are holding the wind down, does
    not count towards ending it. A hang is not over in a step that is `choked`, with the resistance well over normal.

    `diagnoses` gives every condition that fits a step: a slip first, and then the gravest first. It is `unrecognised`
    alone if none fits, and empty for a method that names nothing. One that does name them also gives `statistic_of`, a
    step's D² from some signals alone, and `clue`, one signal's value beside its usual one.
    """

    states: list[State]
    statistic: Array
    signals: list[str]
    contributions: Array
    actual: Array
    expected: Array
    drift: Array
    faults: Array
    steps_since_good: Array
    tripped: Array
    low_wind: Array
    diagnoses: Callable[[int], list[Diagnosis]]
    statistic_of: Callable[[int, Collection[str]], float] | None = None
    clue: Callable[[int, str], Clue] | None = None
    high_resistance: Array | None = None
    cutting: Array | None = None  # operators are bringing the wind or the top pressure down
    cautions: list[CautionSignal] = field(default_factory=list)


def strongest_clues(evidence: Array, least_share: float, most: int = MOST_CLUES) -> list[int]:
    """The positions of the clues worth showing, strongest first. Each has over `least_share` of the strongest's.

    >>> strongest_clues(np.array([4.0, 0.5, 9.0]), least_share=0.25)
    [2, 0]
    """
    least = least_share * evidence.max(initial=0)
    return [place for place in np.argsort(-evidence, kind="stable")[:most].tolist() if evidence[place] > least]


class AlarmRules(NamedTuple):
    """An alarm rises after `raise_steps` in a row over `limit`. It ends after `clear_steps` in a row under `release`
    (more for an old alarm), or at the latest `linger_steps` after the last one over the limit. Another condition that
    is first named more than `separate_steps` into an alarm gets an alarm of its own.
    """

    limit: float
    release: float
    raise_steps: int
    clear_steps: int
    linger_steps: int
    separate_steps: int


class MonitorModel(Protocol):
    @property
    def manifest(self) -> Manifest: ...

    @property
    def inputs(self) -> InputSpec: ...

    @property
    def parameters(self) -> Parameters:
        """Those stored with it. A published method has the defaults, for what all methods share."""

    @property
    def usual_casts(self) -> Mapping[str, float] | None:
        """Each analysis's median in training. None for a method that leaves the hearth to its statistic."""

    @property
    def rules(self) -> AlarmRules: ...

    @property
    def long_term_keys(self) -> tuple[str, ...]:
        """The parts of its memory that took days to form."""

    @property
    def inherited_keys(self) -> tuple[str, ...]:
        """Those that it takes from the model before it: what happened to the furnace or a sensor, and still holds."""

    def require(self, columns: Collection[str]) -> list[str]:
        """Notes on what cannot be watched with only these columns. Raises InputError if they will not do."""

    def score(self, memory: Memory, steps: StepBatch) -> DetectionBatch:
        """Judge the steps that follow those `memory` has seen, and add them to it."""


def first_state(*obstacles: tuple[ArrayLike, State]) -> list[State]:
    """For each step, the state of the first obstacle that holds, or NORMAL."""
    choices = [*(state for _, state in obstacles), State.NORMAL]
    numbers = np.select([np.asarray(holds) for holds, _ in obstacles], range(len(obstacles)), len(obstacles))
    return [choices[number] for number in numbers.tolist()]

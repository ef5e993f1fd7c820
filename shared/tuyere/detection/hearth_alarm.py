"""The alarm and the cautions for a cold or a hot hearth. They are judged from the casts, and not from D²."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from math import nan
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from tuyere.detection.interface import CautionSignal, MonitorModel
from tuyere.durations import DAY, HOUR
from tuyere.hearth.band import HEARTH_TAGS, SILICON, TEMPERATURE, HearthTargets, Heat
from tuyere.hearth.casts import MAX_SAMPLES_PER_HOUR, CastHistory, CastSample
from tuyere.hearth.parameters import HearthParameters
from tuyere.messages.results import Clue, Diagnosis
from tuyere.models.modelfile import Array
from tuyere.plant.conditions import HEARTH_CONDITIONS, Condition
from tuyere.plant.states import SCORED_STATES, CautionCause, State
from tuyere.plant.tags import TAGS
from tuyere.streams.windows import Window, WindowSpec

_READINGS_AS_SAMPLES = WindowSpec(HOUR / MAX_SAMPLES_PER_HOUR)


class HearthAlarm(NamedTuple):
    """The alarm at its worst, when the heat was `depth` from the target. `lead` is the tag that showed it."""

    diagnosis: Diagnosis
    contributions: dict[str, float]
    depth: float = 0
    lead: str | None = None


class HearthStep(NamedTuple):
    """The hearth's alarm after one step. `ended_by` is the ending state of any alarm that this step ended."""

    alarm: HearthAlarm | None
    ended_by: State


@dataclass(frozen=True)
class HearthRules:
    """What the hearth is judged by: the model in service, and the config."""

    model: MonitorModel
    targets: HearthTargets

    @property
    def parameters(self) -> HearthParameters:
        return self.model.parameters.hearth

    @cached_property
    def may_raise(self) -> bool:
        """False for the published methods, which only continue and end an alarm that they took over."""
        return self.model.usual_casts is not None

    def is_valid(self, tag: str, value: float) -> bool:
        """Whether an analysis is in its range and not 0, which a lab writes for "not measured"."""
        low, high = self.model.inputs.ranges.get(tag, (TAGS[tag].low, TAGS[tag].high))
        return value > 0 and low <= value <= high


class HearthTracker(BaseModel):
    """Judges the hearth whenever a cast becomes known. It belongs to the furnace, and passes from model to model.

    `heat` and `evidence` are from the last judgement, at `judged_at`. `unseen` is how long the furnace has run in
    alarm since then.
    """

    casts: CastHistory = Field(default_factory=CastHistory)
    alarm: HearthAlarm | None = None
    heat: float = 0
    evidence: list[Clue] = []
    judged_at: datetime | None = None
    unseen: timedelta = timedelta(0)

    def update(
        self, rules: HearthRules, windows: Sequence[Window], states: Array
    ) -> tuple[list[HearthStep], list[CautionSignal]]:
        """Return the hearth's alarm after each window, and the signals for its cautions."""
        steps = []
        heats = []
        evidence = []
        for window, state in zip(windows, states, strict=True):
            if self._add_casts(window, rules):
                self._judge(window.end, rules)
            is_lost = self.alarm is not None and self._end_if_unseen(state, rules)
            steps.append(HearthStep(self.alarm, State.INCOMPLETE if is_lost else State.NORMAL))
            heats.append(self._caution_heat(window.end, state, rules))
            evidence.append(self.evidence)
        return steps, _caution_signals(heats, evidence, rules.parameters) if rules.may_raise else []

    def _caution_heat(self, now: datetime, state: State, rules: HearthRules) -> float:
        """Return the heat that cautions go by: NaN while it is not known, and 0 while the alarm stands."""
        if state is State.OFF_BLAST or self.judged_at is None or now - self.judged_at > rules.parameters.oldest_level:
            return nan
        return 0 if self.alarm else self.heat

    def _add_casts(self, window: Window, rules: HearthRules) -> bool:
        """Add a window's analyses of the casts, and return whether it had any."""
        if not window.records and window.means.keys().isdisjoint(HEARTH_TAGS):
            return False
        analyses = list(_cast_analyses(window))
        for time, id, values in analyses:
            self.casts.withdraw(time, id)
            for tag in HEARTH_TAGS:
                if tag in values and rules.is_valid(tag, values[tag]):
                    self.casts.add(tag, CastSample(time, id, values[tag]))
        return bool(analyses)

    def _judge(self, now: datetime, rules: HearthRules) -> None:
        manifest = rules.model.manifest
        days = (manifest.trained_to - manifest.trained_from).days
        self.casts.seed_from_training(rules.model.usual_casts or {}, days, rules.parameters)
        self.casts.close_days(now, rules.targets, rules.parameters)
        heat = self.casts.heat(now, rules.targets, rules.parameters)
        # Silicon that never showed the cold cannot show that it is over.
        if heat is None or (self.alarm and self.alarm.lead == TEMPERATURE and heat.lead != TEMPERATURE):
            self.judged_at = None
            return
        self.heat = heat.value
        self.evidence = _evidence(heat)
        self.judged_at = now
        self.unseen = timedelta(0)
        if self.alarm and HEARTH_CONDITIONS[self.alarm.diagnosis.condition] * heat.value < rules.parameters.calm_within:
            self.alarm = None
        if rules.may_raise and abs(heat.value) >= max(1, self.alarm.depth if self.alarm else 0):
            self.alarm = _alarm_from(heat)

    def _end_if_unseen(self, state: State, rules: HearthRules) -> bool:
        """End the alarm if the furnace has run for days with no analysis of its casts, and return whether it ended."""
        if state in SCORED_STATES:
            self.unseen += rules.model.inputs.step
        if self.unseen <= rules.parameters.lost_after:
            return False
        self.alarm = None
        self.judged_at = None
        return True


def check_hearth_targets(model: MonitorModel, targets: HearthTargets) -> list[str]:
    """Return a note if the casts in training were so far from the config's target that an alarm would seldom end."""
    usual = model.usual_casts or {}
    parameters = model.parameters.hearth
    lead = TEMPERATURE if TEMPERATURE in usual else SILICON
    band = targets.band(lead, usual.get(lead), parameters)
    if lead not in usual or band is None or abs(band.position(usual[lead])) < parameters.calm_within:
        return []
    return [
        f"{lead} was usually {usual[lead]:.4g} in training, far from the middle of its band of {band.low:.4g} to "
        f"{band.high:.4g}, so the hearth's alarm may seldom end; check the band or target in the config"
    ]


def _cast_analyses(window: Window) -> Iterator[tuple[datetime, str, Mapping[str, float]]]:
    """Yield the time, id and values of each analysis of the last day. One without values withdraws an earlier one."""
    for record in window.records:
        is_of_casts = not record.values or not record.values.keys().isdisjoint(HEARTH_TAGS)
        if record.type == "lab" and is_of_casts and window.end - record.time <= DAY:
            yield record.time, record.id, record.values
    for tag in HEARTH_TAGS:
        if tag in window.means:
            yield _READINGS_AS_SAMPLES.end_of(window.end), tag, {tag: window.means[tag]}


def _evidence(heat: Heat) -> list[Clue]:
    clues = []
    for tag in heat.by_tag:
        low, target, high = heat.bands[tag]
        clues.append(Clue(tag, heat.levels[tag], target, TAGS[tag].unit, band=(low, high)).rounded())
    return clues


def _alarm_from(heat: Heat) -> HearthAlarm:
    direction = -1 if heat.value < 0 else +1
    condition = Condition.COLD_HEARTH if direction < 0 else Condition.HOT_HEARTH
    contributions = {tag: round(max(direction * own, 0), 3) for tag, own in heat.by_tag.items()}
    return HearthAlarm(Diagnosis(condition, _evidence(heat)), contributions, abs(heat.value), heat.lead)


def _caution_signals(
    heats: list[float], evidence: list[list[Clue]], parameters: HearthParameters
) -> list[CautionSignal]:
    """Return the cooling and warming signals. Each is 0 where an alarm would end, and 1 at `caution_at`."""
    calm = parameters.calm_within
    signals = []
    for cause, direction in (CautionCause.COOLING, -1), (CautionCause.WARMING, +1):
        level = np.maximum(direction * np.array(heats) - calm, 0) / (parameters.caution_at - calm)
        signals.append(CautionSignal(cause, level, evidence.__getitem__))
    return signals

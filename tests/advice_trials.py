"""Trials of the hearth's advice, and of a plain rule, on simulated furnaces. The benchmark uses them too."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd

from tuyere.advice.fitting import fit_hearth
from tuyere.advice.hours import AdviceReason, HearthHour
from tuyere.advice.parameters import AdviceParameters
from tuyere.adviser.app import HearthKind
from tuyere.durations import DAY, HOUR, MINUTE
from tuyere.hearth.band import NO_TARGETS, TEMPERATURE
from tuyere.hearth.casts import CastHistory, CastSample
from tuyere.hearth.parameters import HearthParameters
from tuyere.messages.blocks import Message
from tuyere.messages.results import OutputDetail
from tuyere.messages.schemas import Record
from tuyere.models.kind import ModelSource
from tuyere.models.modelfile import ModelFile
from tuyere.plant.conditions import Condition
from tuyere.plant.config import Plant
from tuyere.plant.levers import AdviceSettings, Lever
from tuyere.simulation import Action, Episode, Response, Simulator
from tuyere.simulation.closed_loop import Adviser, run_closed_loop
from tuyere.simulation.history import history
from tuyere.simulation.operation import IRON
from tuyere.simulation.records import USUAL_METAL_TEMPERATURE as TARGET
from tuyere.storage.furnaces import DataOrigin, FurnaceEntry

START = datetime(2025, 3, 1, tzinfo=UTC)
TRAINING = 60 * DAY
WARM_UP = DAY  # is run before START, and not counted
STEP = 5 * MINUTE
HEARTH = HearthParameters()
# The band is set, so that all aim at the target from which the deviation is measured.
BAND = TARGET - HEARTH.temperature_margin, TARGET + HEARTH.temperature_margin
SETTINGS = Simulator.constants.model_dump() | {"hot_metal_temperature_band": BAND}
FURNACE = FurnaceEntry("trial", "Trial", "UTC", DataOrigin.SIMULATED, settings=SETTINGS)

# The hearth loses 25 °C within an hour, for good.
LOSS = Episode(Condition.COLD_HEARTH, START, duration=365 * DAY, onset=HOUR, severity=0.5)
LOSS_WATCHED = 6 * DAY


@dataclass(frozen=True)
class Rule:
    """Coal against the level's error, at `gain` t/h for each °C.

    The proportional form sets the whole offset of the coal to that. The incremental form adds that every hour.
    """

    gain: float
    is_incremental: bool

    def __str__(self) -> str:
        return f"{'incremental' if self.is_incremental else 'proportional'}, {self.gain:g} t/h for each °C"


# The best that `python benchmarks closed_loop --tune` finds.
TUNED_RULE = Rule(0.15, is_incremental=False)
MAX_COAL_STEP = AdviceParameters().max_step_kg / AdviceSettings().coal.worth * IRON / 1000  # as the advice has it


class RuleAdviser:
    """Follows a rule on the level of the casts, as the hearth's alarm has it."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._casts = CastHistory()
        self._offset = 0.0

    def __call__(self, messages: Sequence[Message]) -> Mapping[Lever, float]:
        now = messages[-1].time
        for record in messages:
            if isinstance(record, Record) and TEMPERATURE in record.values:
                self._casts.add(TEMPERATURE, CastSample(record.time, record.id, record.values[TEMPERATURE]))
        self._casts.close_days(now, NO_TARGETS, HEARTH)
        wanted = self._rule.gain * (TARGET - self._casts.levels(now, HEARTH).get(TEMPERATURE, TARGET))
        change = wanted if self._rule.is_incremental else wanted - self._offset
        change = round(max(-MAX_COAL_STEP, min(change, MAX_COAL_STEP)), 2)
        self._offset += change
        return {Lever.COAL: change} if change else {}


class ModelAdviser:
    """Runs the live service's step, and keeps the `hours` that it reports."""

    def __init__(self, file: ModelFile) -> None:
        kind = HearthKind()
        model = kind.open(file)
        self._service = kind.service(ModelSource({FURNACE.id: model}, lambda _: model, lambda _: FURNACE))
        self._state = self._service.state_type()
        self.hours: list[HearthHour] = []

    def __call__(self, messages: Sequence[Message]) -> Mapping[Lever, float]:
        self._state, results = self._service.step(self._state, messages)
        hours = [result.detail for result in results if isinstance(result, OutputDetail)]
        self.hours += hours
        return hours[-1].advice if hours else {}


@dataclass(frozen=True)
class Trial:
    """One simulated furnace, for some days from START."""

    gain: float
    later_h: float
    seed: int
    days: int
    episodes: tuple[Episode, ...] = ()

    @property
    def end(self) -> datetime:
        return START + self.days * DAY

    def simulator(self) -> Simulator:
        response = Response.assumed_by(AdviceSettings()).changed(self.gain, self.later_h * HOUR)
        return Simulator(self.seed, self.episodes, response=response)


@dataclass(frozen=True)
class Outcome:
    """Temperatures are °C from the target."""

    true: pd.Series
    samples: list[float]
    actions: list[Action]
    reasons: Counter[AdviceReason]


@cache
def fitted_model(gain: float, later_h: float, seed: int) -> ModelFile:
    """Fit on the same furnace's earlier weeks, in which nobody had advice."""
    end = START - WARM_UP
    table = history(Trial(gain, later_h, seed, 0).simulator(), end - TRAINING, end, STEP)
    return fit_hearth(table, Plant(), FURNACE.furnace).file


@cache
def run_advice(trial: Trial) -> Outcome:
    adviser = ModelAdviser(fitted_model(trial.gain, trial.later_h, trial.seed))
    simulator = close_loop(trial, adviser, STEP)
    return measure(trial, simulator, Counter(hour.reason for hour in adviser.hours if hour.time > START))


@cache
def run_rule(trial: Trial, rule: Rule) -> Outcome:
    return measure(trial, close_loop(trial, RuleAdviser(rule), None), Counter())


def run_alone(trial: Trial) -> Outcome:
    return measure(trial, trial.simulator(), Counter())


def close_loop(trial: Trial, adviser: Adviser, step: timedelta | None) -> Simulator:
    return run_closed_loop(trial.simulator(), adviser, FURNACE.id, START - WARM_UP, trial.end, step)


def measure(trial: Trial, simulator: Simulator, reasons: Counter[AdviceReason]) -> Outcome:
    true = simulator.metal_temperature(START, trial.end, HOUR) - TARGET
    records = simulator.records(FURNACE.id, START, trial.end)
    samples = [record.values[TEMPERATURE] - TARGET for record in records if TEMPERATURE in record.values]
    return Outcome(true, samples, [action for action in simulator.actions if action.time > START], reasons)


def hearth_episodes(days: int) -> tuple[Episode, ...]:
    """Return a typical cold hearth and a hot one by turns, one in every three days."""
    kinds = Condition.COLD_HEARTH, Condition.HOT_HEARTH
    return tuple(Episode(kinds[day // 3 % 2], START + day * DAY + 12 * HOUR) for day in range(0, days - 1, 3))


def rms(parts: Sequence[Sequence[float]]) -> float:
    return float(np.sqrt(np.mean(np.concatenate(parts) ** 2)))

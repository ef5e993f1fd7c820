"""Turns the evidence of some hours into their reports: the state, the course and the advice."""

from dataclasses import dataclass
from math import inf, isnan, nan

import numpy as np

from tuyere.advice.chance import chance_under
from tuyere.advice.course import weigh
from tuyere.advice.evidence import HearthMemory, HourEvidence, gather_evidence
from tuyere.advice.flame import flame_of, flame_per_unit
from tuyere.advice.hours import FORECAST_H, AdviceReason, Course, HearthHour, HearthState, LeverState
from tuyere.advice.model import HearthModel
from tuyere.advice.needs import find_needs
from tuyere.advice.rules import AdviceRules
from tuyere.detection.memory import Memory
from tuyere.durations import from_microseconds
from tuyere.hearth.band import HearthTargets
from tuyere.models.modelfile import Array
from tuyere.plant.levers import AdviceSettings
from tuyere.scoring.columns import to_table
from tuyere.streams.windows import Windows


@dataclass(frozen=True)
class HearthScorer:
    """A model, with what the config says of its furnace."""

    model: HearthModel
    targets: HearthTargets
    advice: AdviceSettings

    def score(self, memory: HearthMemory, windows: Windows) -> list[HearthHour]:
        """Report on the next windows, of which there must be one, and update the memory."""
        evidence = gather_evidence(memory, windows, self.model.settings, self.targets, self.advice)
        deviations = weigh(evidence.signs, self.model.weights)
        hours = [
            HearthHour(from_microseconds(end), HearthState.STALE, obstacle or AdviceReason.ON_COURSE)
            for end, obstacle in zip(windows.ends.tolist(), evidence.obstacles, strict=True)
        ]
        self._add_levels(hours, evidence, deviations)
        self._add_states(hours, evidence, memory.recent)
        self._add_levers(hours, evidence)
        self._add_flames(hours, evidence)
        self._add_advice(hours, evidence, deviations)
        return hours

    def _add_levels(self, hours: list[HearthHour], evidence: HourEvidence, deviations: Array) -> None:
        edges, targets = np.array([each.band[:2] if each else (nan, nan) for each in evidence.levels]).T
        expected = targets[:, None] + deviations
        low = expected - self.model.below
        chances = chance_under(edges, expected[:, FORECAST_H - 1], low[:, FORECAST_H - 1]).round(5)
        lines = (line.round(2).tolist() for line in (expected, low, expected + self.model.above))
        for hour, level, course in zip(hours, evidence.levels, map(Course, *lines, chances.tolist()), strict=True):
            is_off_blast = hour.reason is AdviceReason.OFF_BLAST
            if level:
                hour.heat = round(level.temperature, 2)
                hour.band = round(level.band.low, 2), round(level.band.target, 2), round(level.band.high, 2)
                hour.lead = level.lead
                hour.cast_at = level.cast_at
                hour.course = None if is_off_blast else course
            elif not is_off_blast:
                hour.reason = AdviceReason.STALE_CASTS

    def _add_states(self, hours: list[HearthHour], evidence: HourEvidence, memory: Memory) -> None:
        parameters = self.model.settings.parameters
        calm = parameters.hearth.calm_within
        heat = np.array([level.heat if level else nan for level in evidence.levels])
        ahead = np.array([_position_ahead(hour) for hour in hours])
        chance = np.array([hour.course.chance_cold if hour.course else nan for hour in hours])
        # Each is 1 where its state begins.
        cooling = np.fmax.reduce(
            [-heat / parameters.near_from, -ahead / parameters.heading_from, chance / parameters.likely_cold]
        )
        warming = np.fmax(heat / parameters.near_from, ahead / parameters.heading_from)
        conditions = {
            HearthState.OFF_BLAST: [hour.reason is AdviceReason.OFF_BLAST for hour in hours],
            HearthState.STALE: np.isnan(heat),
            HearthState.COLD: memory.latched("cold", heat <= -1, heat > -calm),
            HearthState.HOT: memory.latched("hot", heat >= 1, heat < calm),
            HearthState.COOLING: memory.latched("cooling", cooling >= 1, cooling < parameters.steady_within),
            HearthState.WARMING: memory.latched("warming", warming >= 1, warming < parameters.steady_within),
            HearthState.STEADY: np.ones(len(hours), bool),
        }
        states = list(conditions)
        for hour, first in zip(hours, np.argmax(list(conditions.values()), axis=0).tolist(), strict=True):
            hour.state = states[first]

    def _add_levers(self, hours: list[HearthHour], evidence: HourEvidence) -> None:
        learned = self.model.settings
        for lever, (values, degrees, effects, _) in evidence.levers.items():
            delay = self.advice.lever(lever).acts_after_h
            allowed = self.advice.lever(lever).range or learned.ranges[lever]
            pending = np.divide(effects[:, -1], degrees, out=np.zeros(len(hours)), where=degrees != 0)
            degrees = degrees * self.model.strength(lever)
            flame = np.nan_to_num(flame_per_unit(evidence.readings, lever, learned.alignment.constants) + 0 * values)
            table = np.column_stack([values.round(2), pending.round(2), degrees.round(5), flame.round(4)])
            for hour, (value, on_its_way, per_unit, on_flame) in zip(hours, table.tolist(), strict=True):
                if not isnan(value + per_unit):
                    hour.levers[lever] = LeverState(value, on_its_way, per_unit, delay, allowed, on_flame)

    def _add_flames(self, hours: list[HearthHour], evidence: HourEvidence) -> None:
        learned = self.model.settings
        flames = np.broadcast_to(flame_of(evidence.readings, learned.alignment.constants), len(hours))
        for hour, flame in zip(hours, flames.round(1).tolist(), strict=True):
            if not isnan(flame):
                hour.flame_temperature = flame
                hour.flame_range = self.advice.flame_temperature or learned.flame_range

    def _add_advice(self, hours: list[HearthHour], evidence: HourEvidence, deviations: Array) -> None:
        learned = self.model.settings
        parameters = learned.parameters
        rules = AdviceRules(self.advice, parameters, self.advice.max_pressure_drop or learned.max_pressure_drop or inf)
        [drops] = to_table(evidence.readings, ["pressure_drop"], len(hours)).T.tolist()
        needs = find_needs(self.model, evidence, deviations)
        for hour, level, drop, unaided, need in zip(hours, evidence.levels, drops, *needs, strict=True):
            if not level or hour.reason is not AdviceReason.ON_COURSE:
                continue
            if level.heat <= -parameters.chilled_at:
                hour.reason = AdviceReason.CHILLED
                rules.advise(hour, max(need, 0), drop)
            elif not rules.usable_levers(hour):
                hour.reason = AdviceReason.NO_LEVERS
            elif need:
                hour.reason = AdviceReason.HEADING_COLD if need > 0 else AdviceReason.HEADING_HOT
                rules.advise(hour, need, drop)
            elif unaided:
                hour.reason = AdviceReason.ON_ITS_WAY


def _position_ahead(hour: HearthHour) -> float:
    if not (hour.course and hour.band):
        return nan
    _, target, high = hour.band
    return (hour.course.forecast - target) / (high - target)

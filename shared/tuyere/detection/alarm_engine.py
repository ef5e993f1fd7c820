"""The alarm engine: it scores windows with a model, and gives verdicts, alarms, cautions and sensor notices."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from math import isnan
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, model_validator

from tuyere.detection.cautions import CautionSteps, CautionTracker
from tuyere.detection.episodes import AlarmEpisode, EndedEpisodes, EpisodeTracker
from tuyere.detection.hearth_alarm import HearthAlarm, HearthRules, HearthStep, HearthTracker
from tuyere.detection.interface import DetectionBatch, MonitorModel
from tuyere.detection.judged_step import JudgedStep
from tuyere.detection.memory import Memory
from tuyere.detection.sensor_notices import NoticeTracker
from tuyere.durations import HOUR, to_microseconds
from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.messages.results import Alarm, MonitorResult, Residuals, SensorNotice, Verdicts, round_significant
from tuyere.models.modelfile import Array
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.plant.states import State
from tuyere.streams.windows import Windows


class AlarmEngine(BaseModel):
    """The saved state of one model on one furnace, and the step that updates it."""

    furnace: str
    model_id: str
    memory: Memory = Field(default_factory=Memory)
    episodes: EpisodeTracker = Field(default_factory=EpisodeTracker)
    hearth: HearthTracker = Field(default_factory=HearthTracker)
    notices: dict[str, SensorNotice] = {}
    cautions: CautionTracker = Field(default_factory=CautionTracker)

    @model_validator(mode="before")
    @classmethod
    def _upgrade_single_episode(cls, saved: Any) -> Any:
        """Convert the state of version 0.1.0, which saved one episode, of any condition."""
        if not (isinstance(saved, dict) and (fields := saved.pop("episode", None))):
            return saved
        episode = AlarmEpisode.model_validate(fields, extra="forbid")
        episodes = EpisodeTracker(standing=[episode]) if episode.raised_at else EpisodeTracker(rising=episode)
        hearth = HearthTracker()
        if episode.raised_at and episode.diagnosis and episode.condition in HEARTH_CONDITIONS:
            hearth.alarm = HearthAlarm(episode.diagnosis, episode.contributions)
        return saved | {"episodes": episodes, "hearth": hearth}

    def advance(
        self, model: MonitorModel, windows: Windows, targets: HearthTargets = NO_TARGETS
    ) -> Iterator[MonitorResult]:
        """Yield the windows' verdicts in one batch, and each alarm, caution and notice that stands or has ended."""
        steps = model.inputs.batch_of_windows(windows)
        batch = model.score(self.memory, steps)
        yield from self._notice_tracker.update(model, windows, batch)

        times = [window.end for window in windows]
        hearth, hearth_cautions = self.hearth.update(HearthRules(model, targets), windows, batch.states)
        causes = [*batch.cautions, *hearth_cautions]
        cautions = self.cautions.update(self.furnace, self.model_id, times, causes, model.parameters.caution)
        yield from cautions.changed

        verdicts = self._verdicts(model, times, batch, cautions)
        has_new_values = np.asarray(~np.isnan(steps.means).all(axis=1))
        yield from self._update_alarms(model, batch, verdicts, hearth, has_new_values)
        yield verdicts
        yield from self._residuals(model, times, batch)
        yield from map(self._alarm, self.episodes.standing)

    def create_successor(self, model: MonitorModel, remembered: Memory) -> "AlarmEngine":
        """Return an engine for another model, which starts from `remembered` and from what it inherits of this one."""
        carried = remembered.model_copy(deep=True).carried | self.memory.subset(model.inherited_keys).carried
        return AlarmEngine(furnace=self.furnace, model_id=model.manifest.id, memory=Memory(carried=carried))

    def take_over(self, old: "AlarmEngine", time: datetime) -> list[SensorNotice]:
        """Continue the old engine's alarms and caution. Return its sensor notices, ended, and this engine's own.

        Each model decides for itself which tags to set aside, so notices are not continued.
        """
        self.episodes.take_over(old.episodes, old.model_id)
        self.hearth = old.hearth
        self.cautions = old.cautions
        return [*old._notice_tracker.end_all(time), *self.notices.values()]

    @property
    def _notice_tracker(self) -> NoticeTracker:
        return NoticeTracker(self.furnace, self.model_id, self.memory, self.notices)

    def _verdicts(
        self, model: MonitorModel, times: list[datetime], batch: DetectionBatch, cautions: CautionSteps
    ) -> Verdicts:
        """Return the verdicts as they are if no alarm stands."""
        contributions = batch.contributions.round(3)
        top_columns = np.fmax(contributions, -np.inf).argmax(axis=1)
        return Verdicts(
            furnace=self.furnace,
            model_id=self.model_id,
            times=np.array([to_microseconds(time) for time in times]),
            states=batch.states.copy(),
            alarm=np.zeros(len(times), bool),
            statistic=np.array([round_significant(value) for value in batch.statistic.tolist()]),
            limit=round_significant(model.rules.limit),
            conditions=np.full(len(times), None),
            top_variables=np.array([*batch.signals, None])[np.where(np.isnan(batch.statistic), -1, top_columns)],
            tags=model.inputs.tags,
            is_bad=batch.faults > 0,
            signals=batch.signals,
            contributions=contributions,
            actual=_round_array(batch.actual),
            expected=_round_array(batch.expected),
            caution=np.array(cautions.standing),
            caution_level=np.array(cautions.levels, float),
            caution_causes=np.array(cautions.causes, object),
        )

    def _update_alarms(
        self,
        model: MonitorModel,
        batch: DetectionBatch,
        verdicts: Verdicts,
        hearth: list[HearthStep],
        has_new_values: Array,
    ) -> Iterator[Alarm]:
        """Raise and end alarms, mark them in the verdicts, and yield those that end."""
        episodes = self.episodes
        is_over = (verdicts.exceeded | batch.tripped).tolist()
        for row in range(len(verdicts)):
            if not (is_over[row] or episodes.rising or episodes.standing or hearth[row].alarm):
                continue
            verdict = verdicts[row]
            # Held values are no new evidence, for or against.
            is_evidence = has_new_values[row] or verdict.statistic is None
            if is_evidence and (is_over[row] or episodes.is_disturbed):
                step = JudgedStep(verdict.time, verdict.statistic, verdict.contributions, batch, row, model)
                yield from self._ended_alarms(episodes.update(step), verdict.time)
            if episodes.standing or hearth[row].alarm:
                ended = episodes.update_hearth(hearth[row], verdict.time, verdict.statistic)
                yield from self._ended_alarms(ended, verdict.time)
            if episodes.standing:
                _mark_alarm(verdicts, row, episodes.most_urgent)

    def _ended_alarms(self, ended: EndedEpisodes, time: datetime) -> list[Alarm]:
        return [replace(self._alarm(episode), ended_at=time, ended_by=state) for episode, state in ended]

    def _alarm(self, episode: AlarmEpisode) -> Alarm:
        assert episode.raised_at
        totals = {signal: round_significant(total) for signal, total in episode.contributions.items()}
        model_id = episode.raised_by or self.model_id
        return Alarm(self.furnace, episode.raised_at, model_id, episode.peak, totals, diagnosis=episode.diagnosis)

    def _residuals(self, model: MonitorModel, times: list[datetime], batch: DetectionBatch) -> Iterator[Residuals]:
        """Yield the signals' drift in each hour's first step, if that was judged at full wind."""
        hour_s = HOUR.total_seconds()
        step_s = model.inputs.step_s
        for row, time in enumerate(times):
            if time.timestamp() % hour_s < step_s and not (isnan(batch.statistic[row]) or batch.low_wind[row]):
                drifts = zip(batch.signals, batch.drift[row].round(2).tolist(), strict=True)
                known = {signal: drift for signal, drift in drifts if not isnan(drift)}
                yield Residuals(self.furnace, time, self.model_id, known)


def _mark_alarm(verdicts: Verdicts, row: int, episode: AlarmEpisode) -> None:
    """Mark a verdict with a standing alarm. A step that was not judged keeps the state that says why."""
    verdicts.alarm[row] = True
    verdicts.conditions[row] = episode.diagnosis.condition if episode.diagnosis else None
    if not isnan(verdicts.statistic[row]):
        verdicts.states[row] = State.ALARM


def _round_array(values: Array, significant_digits: int = 6) -> Array:
    scale = 10.0 ** np.clip(significant_digits - 1 - np.floor(np.log10(np.abs(values) + 1e-300)), 0, 20)
    return np.asarray(np.round(values * scale) / scale)

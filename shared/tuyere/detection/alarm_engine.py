"""The alarm engine: it scores windows with a model, and gives verdicts, alarms, cautions and sensor notices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from math import isnan
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, model_validator

from tuyere.detection.cautions import CautionSteps, CautionTracker
from tuyere.detection.episodes import AlarmEpisode, EndedEpisodes, EpisodeTracker
from tuyere.detection.hearth_alarm import HearthAlarm, HearthRules, HearthTracker
from tuyere.detection.interface import DetectionBatch, MonitorModel
from tuyere.detection.judged_step import JudgedStep
from tuyere.detection.memory import Memory
from tuyere.detection.sensor_notices import NoticeTracker
from tuyere.durations import HOUR
from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.messages.results import Alarm, MonitorResult, Residuals, SensorNotice, Verdict, round_significant
from tuyere.messages.sparse import LazyRowDict
from tuyere.models.modelfile import Array
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.plant.states import State
from tuyere.streams.windows import Window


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
        self, model: MonitorModel, windows: Sequence[Window], targets: HearthTargets = NO_TARGETS
    ) -> Iterator[MonitorResult]:
        """Yield a verdict for each window, and each alarm, caution and notice that stands or has ended."""
        steps = model.inputs.batch_of_windows(windows)
        batch = model.score(self.memory, steps)
        yield from self._notice_tracker.update(model, windows, batch)

        times = [window.end for window in windows]
        hearth, hearth_cautions = self.hearth.update(HearthRules(model, targets), windows, batch.states)
        causes = [*batch.cautions, *hearth_cautions]
        cautions = self.cautions.update(self.furnace, self.model_id, times, causes, model.parameters.caution)
        yield from cautions.changed

        episodes = self.episodes
        tripped = batch.tripped.tolist()
        has_new_values = _any_in_row(~np.isnan(steps.means))
        for row, verdict in enumerate(self._verdicts(model, times, batch, cautions)):
            # Held values are no new evidence, for or against.
            is_evidence = has_new_values[row] or verdict.statistic is None
            if is_evidence and (verdict.exceeded or tripped[row] or episodes.is_disturbed):
                step = JudgedStep(verdict.time, verdict.statistic, verdict.contributions, batch, row, model)
                yield from self._ended_alarms(episodes.update(step), verdict.time)
            if episodes.standing or hearth[row].alarm:
                ended = episodes.update_hearth(hearth[row], verdict.time, verdict.statistic)
                yield from self._ended_alarms(ended, verdict.time)
            yield _in_alarm(verdict, episodes.most_urgent) if episodes.standing else verdict
        yield from self._residuals(model, times, batch)
        yield from map(self._alarm, episodes.standing)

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
    ) -> Iterator[Verdict]:
        """Yield each step's verdict as it is if no alarm stands."""
        limit = round_significant(model.rules.limit)
        tags = model.inputs.tags
        actual = _round_array(batch.actual)
        expected = _round_array(batch.expected)
        contributions = batch.contributions.round(3)
        top_columns = np.nan_to_num(contributions, nan=-np.inf).argmax(axis=1).tolist()
        has_fault = _any_in_row(batch.faults)
        for row, value in enumerate(batch.statistic.tolist()):
            statistic = None if isnan(value) else round_significant(value)
            yield Verdict(
                furnace=self.furnace,
                time=times[row],
                model_id=self.model_id,
                state=batch.states[row],
                alarm=False,
                statistic=statistic,
                limit=None if statistic is None else limit,
                exceeded=None if statistic is None else statistic > limit,
                top_variable=None if statistic is None else batch.signals[top_columns[row]],
                bad_tags=[tags[column] for column in np.flatnonzero(batch.faults[row])] if has_fault[row] else [],
                contributions=LazyRowDict(batch.signals, contributions, row),
                actual=LazyRowDict(batch.signals, actual, row),
                expected=LazyRowDict(batch.signals, expected, row),
                caution=cautions.standing[row],
                caution_level=cautions.levels[row],
                caution_cause=cautions.causes[row],
            )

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


def _in_alarm(verdict: Verdict, episode: AlarmEpisode) -> Verdict:
    """Mark a verdict with a standing alarm. A step that was not judged keeps the state that says why."""
    state = verdict.state if verdict.statistic is None else State.ALARM
    condition = episode.diagnosis.condition if episode.diagnosis else None
    return replace(verdict, state=state, alarm=True, condition=condition)


def _any_in_row(marks: Array) -> list[bool]:
    return [count > 0 for count in np.count_nonzero(marks, axis=1).tolist()]


def _round_array(values: Array, significant_digits: int = 6) -> Array:
    scale = 10.0 ** np.clip(significant_digits - 1 - np.floor(np.log10(np.abs(values) + 1e-300)), 0, 20)
    return np.asarray(np.round(values * scale) / scale)

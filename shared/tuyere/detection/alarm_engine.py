"""From windows to what operators are told: verdicts, alarms and sensor notices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from math import isnan
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, model_validator

from tuyere.detection.cautions import CautionTracker
from tuyere.detection.episodes import AlarmEpisode, Ended, EpisodeTracker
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
    """What one model remembers of one furnace."""

    furnace: str
    model_id: str
    memory: Memory = Field(default_factory=Memory)
    episodes: EpisodeTracker = Field(default_factory=EpisodeTracker)
    hearth: HearthTracker = Field(default_factory=HearthTracker)
    notices: dict[str, SensorNotice] = {}
    cautions: CautionTracker = Field(default_factory=CautionTracker)

    @model_validator(mode="before")
    @classmethod
    def _keep_old_alarm(cls, saved: Any) -> Any:
        """Version 0.1.0 saved one episode, of any condition."""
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
        """A verdict for each window, and each alarm and notice that changed, as it now stands."""
        steps = model.inputs.batch_of_windows(windows)
        found, rules, tags = model.score(self.memory, steps), model.rules, model.inputs.tags
        yield from self._notices.follow(model, windows, found)
        times = [window.end for window in windows]
        hearth, hearth_cautions = self.hearth.follow(HearthRules(model, targets), windows, found.states)
        causes = [*found.cautions, *hearth_cautions]
        cautions = self.cautions.follow(self.furnace, self.model_id, times, causes, model.parameters.caution)
        yield from cautions.changed

        limit, statistics, signals = round_significant(rules.limit), found.statistic.tolist(), found.signals
        actual, expected = _significant(found.actual), _significant(found.expected)
        contributions, tripped = found.contributions.round(3), found.tripped.tolist()
        leaders = np.nan_to_num(contributions, nan=-np.inf).argmax(axis=1).tolist()
        fresh, any_fault = _any_in_row(~np.isnan(steps.means)), _any_in_row(found.faults)
        episodes = self.episodes
        for row, (window, state) in enumerate(zip(windows, found.states, strict=True)):
            statistic = None if isnan(statistics[row]) else round_significant(statistics[row])
            shares = LazyRowDict(signals, contributions, row)
            exceeded = None if statistic is None else statistic > limit
            # Held values are no new evidence, for or against.
            if (exceeded or tripped[row] or episodes.is_disturbed) and (statistic is None or fresh[row]):
                step = JudgedStep(window.end, statistic, shares, found, row, model)
                yield from self._ended(episodes.follow(step), window.end)
            if episodes.standing or hearth[row].alarm:
                yield from self._ended(episodes.follow_hearth(hearth[row], window.end, statistic), window.end)
            alarm = episodes.gravest if episodes.standing else None
            yield Verdict(
                furnace=self.furnace,
                time=window.end,
                model_id=self.model_id,
                state=State.ALARM if alarm and statistic is not None else state,
                alarm=alarm is not None,
                statistic=statistic,
                limit=None if statistic is None else limit,
                exceeded=exceeded,
                condition=alarm.diagnosis.condition if alarm and alarm.diagnosis else None,
                top_variable=None if statistic is None else signals[leaders[row]],
                bad_tags=[tags[column] for column in np.flatnonzero(found.faults[row])] if any_fault[row] else [],
                contributions=shares,
                actual=LazyRowDict(signals, actual, row),
                expected=LazyRowDict(signals, expected, row),
                caution=cautions.standing[row],
                caution_level=cautions.levels[row],
                caution_cause=cautions.causes[row],
            )
        yield from self._residuals(model, windows, found)
        yield from map(self._alarm, episodes.standing)

    def create_successor(self, model: MonitorModel, remembered: Memory) -> "AlarmEngine":
        """Another model's watch, which starts with what it `remembered`."""
        carried = remembered.model_copy(deep=True).carried | self.memory.subset(model.inherited_keys).carried
        return AlarmEngine(furnace=self.furnace, model_id=model.manifest.id, memory=Memory(carried=carried))

    def take_over(self, old: "AlarmEngine", time: datetime) -> list[SensorNotice]:
        """Standing alarms go on, until this model finds them over. Which tags to set aside is for it alone to say."""
        self.episodes.take_over(old.episodes, old.model_id)
        self.hearth = old.hearth
        self.cautions = old.cautions
        return [*old._notices.end_all(time), *self.notices.values()]

    @property
    def _notices(self) -> NoticeTracker:
        return NoticeTracker(self.furnace, self.model_id, self.memory, self.notices)

    def _ended(self, ended: Ended, time: datetime) -> list[Alarm]:
        return [replace(self._alarm(episode), ended_at=time, ended_by=state) for episode, state in ended]

    def _alarm(self, episode: AlarmEpisode) -> Alarm:
        assert episode.raised_at
        accumulated = {signal: round_significant(total) for signal, total in episode.contributions.items()}
        by = episode.raised_by or self.model_id
        return Alarm(self.furnace, episode.raised_at, by, episode.peak, accumulated, diagnosis=episode.diagnosis)

    def _residuals(self, model: MonitorModel, windows: Sequence[Window], found: DetectionBatch) -> Iterator[Residuals]:
        """Of each hour's first step, if that was judged at full wind."""
        hour_s, step_s = HOUR.total_seconds(), model.inputs.step_s
        for row, window in enumerate(windows):
            if window.end.timestamp() % hour_s < step_s and not (isnan(found.statistic[row]) or found.low_wind[row]):
                drifts = zip(found.signals, found.drift[row].round(2).tolist(), strict=True)
                known = {signal: drift for signal, drift in drifts if not isnan(drift)}
                yield Residuals(self.furnace, window.end, self.model_id, known)


def _any_in_row(marks: Array) -> list[bool]:
    return [count > 0 for count in np.count_nonzero(marks, axis=1).tolist()]


def _significant(values: Array, digits: int = 6) -> Array:
    scale = 10.0 ** np.clip(digits - 1 - np.floor(np.log10(np.abs(values) + 1e-300)), 0, 20)
    rounded: Array = np.round(values * scale) / scale
    return rounded

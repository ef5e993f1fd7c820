"""Sensor notices: telling the instrument technician of a tag that has been set aside for a while."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from tuyere.detection.inputs import InputSpec
from tuyere.detection.interface import FAULT_CODES, DetectionBatch, MonitorModel
from tuyere.detection.memory import Memory
from tuyere.messages.results import SensorNotice
from tuyere.models.modelfile import Array
from tuyere.plant.states import SensorFault
from tuyere.streams.windows import Window

# In memory, with a tag after it: when a tag that is now in doubt was last good. The next model takes it over.
LAST_GOOD_PREFIX = "last good reading of "


@dataclass(frozen=True)
class NoticeTracker:
    """It changes `memory` and `standing`, which are its caller's saved state."""

    furnace: str
    model_id: str
    memory: Memory
    standing: dict[str, SensorNotice]

    def follow(self, model: MonitorModel, windows: Sequence[Window], found: DetectionBatch) -> Iterator[SensorNotice]:
        """Raise a notice for each tag that has been aside for a while, and end it when the tag is back in use."""
        aside = found.faults > 0
        judged = ~np.isnan(found.statistic)[:, None]
        steps_aside = self.memory.run_length("aside", aside)
        lasting = steps_aside >= _steps_to_notice(model)
        # A stoppage or a silence hides a broken sensor, but does not mend it.
        stands = self.memory.latched("noticed", lasting, judged & ~aside)
        changed = stands != (self.memory.lagged("stood", stands) == 1)
        last_good = self._last_good(model.inputs, windows, found.steps_since_good)
        for row, column in np.argwhere(changed):
            tag = model.inputs.tags[column]
            time = windows[row].end
            if stands[row, column]:
                fault = SensorFault(FAULT_CODES[found.faults[row, column]])
                if np.isnan(last_good[row, column]):  # it was never seen to work
                    since = time - int(steps_aside[row, column]) * model.inputs.step
                else:
                    since = datetime.fromtimestamp(last_good[row, column], UTC)
                self.standing[tag] = SensorNotice(self.furnace, tag, time, fault, model_id=self.model_id, since=since)
                yield self.standing[tag]
            else:
                yield self._ended(self.standing.pop(tag), time)

    def end_all(self, time: datetime) -> list[SensorNotice]:
        return [self._ended(notice, time) for notice in self.standing.values()]

    def _last_good(self, intake: InputSpec, windows: Sequence[Window], unsound_steps: Array) -> Array:
        """For each step and tag, a timestamp. Until this model has seen a good reading, the model before it knows."""
        memory = self.memory
        kept = [memory.carried.pop(LAST_GOOD_PREFIX + tag, np.array(np.nan)) for tag in intake.tags]
        inherited = memory.carried.setdefault("last good at the start", np.array(kept))
        ends = np.array([[window.end.timestamp()] for window in windows])
        # A long silence has no steps, so the time is noted where a count begins and not worked out later.
        begins = unsound_steps != memory.lagged("unsound before", unsound_steps) + 1
        noted = memory.ffill("last good", np.where(begins, ends - unsound_steps * intake.step_s, np.nan))
        since = np.where(np.isnan(unsound_steps), inherited, noted)
        for column in np.flatnonzero(since[-1] < ends[-1]):
            memory.carried[LAST_GOOD_PREFIX + intake.tags[column]] = np.array(since[-1, column])
        return since

    def _ended(self, notice: SensorNotice, time: datetime) -> SensorNotice:
        return replace(notice, ended_at=time, model_id=self.model_id)


def _steps_to_notice(model: MonitorModel) -> int:
    """In slow data a purge also spoils the whole of the steps in which it begins and ends, and the one after."""
    limits = model.parameters.sensors
    steps = model.inputs.steps_in(limits.notice_delay)
    return steps + limits.notice_steps - 1 if model.inputs.step > model.parameters.signs.fast_step else steps

"""Sensor notices, which tell the instrument technician that a tag has been set aside for a while."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from tuyere.detection.inputs import InputSpec
from tuyere.detection.interface import FAULT_CODES, DetectionBatch, MonitorModel
from tuyere.detection.memory import Memory
from tuyere.messages.results import SensorNotice
from tuyere.models.modelfile import Array
from tuyere.plant.states import SensorFault
from tuyere.streams.windows import Windows

# With a tag's name after it, this memory key holds when a suspect tag was last good. The next model inherits it.
LAST_GOOD_PREFIX = "last good reading of "
_INHERITED_KEY = "last good at the start"


@dataclass(frozen=True)
class NoticeTracker:
    """Raises and ends sensor notices. It changes `memory` and `standing`, which are the alarm engine's saved state."""

    furnace: str
    model_id: str
    memory: Memory
    standing: dict[str, SensorNotice]

    def update(self, model: MonitorModel, windows: Windows, batch: DetectionBatch) -> Iterator[SensorNotice]:
        """Raise a notice for each tag that has been aside for a while, and end it when the tag is back in use."""
        aside = batch.faults > 0
        judged = ~np.isnan(batch.statistic)[:, None]
        steps_aside = self.memory.run_length("aside", aside)
        lasting = steps_aside >= _steps_to_notice(model)
        # A stoppage or a silence hides a broken sensor, but does not repair it.
        stands = self.memory.latched("noticed", lasting, judged & ~aside)
        changed = stands != (self.memory.lagged("stood", stands) == 1)
        last_good = self._last_good_times(model.inputs, windows, batch.steps_since_good)
        for row, column in zip(*changed.nonzero(), strict=True):
            tag = model.inputs.tags[column]
            time = windows.end(row)
            if stands[row, column]:
                fault = SensorFault(FAULT_CODES[batch.faults[row, column]])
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

    def _last_good_times(self, inputs: InputSpec, windows: Windows, steps_since_good: Array) -> Array:
        """Return a timestamp for each step and tag. Until this model sees a good reading, it is the inherited one."""
        memory = self.memory
        kept = memory.pop_by_tag(LAST_GOOD_PREFIX, inputs.columns)
        if _INHERITED_KEY not in memory.carried:
            memory.carried[_INHERITED_KEY] = np.array([kept.get(tag, np.nan) for tag in inputs.tags])
        inherited = memory.carried[_INHERITED_KEY]
        ends = windows.ends[:, None] / 1e6
        # A long silence has no steps, so the time is noted where a count begins and not worked out later.
        begins = steps_since_good != memory.lagged("unsound before", steps_since_good) + 1
        noted = memory.ffill("last good", np.where(begins, ends - steps_since_good * inputs.step_s, np.nan))
        since = np.where(np.isnan(steps_since_good), inherited, noted)
        for column in np.flatnonzero(since[-1] < ends[-1]):
            memory.carried[LAST_GOOD_PREFIX + inputs.tags[column]] = np.array(since[-1, column])
        return since

    def _ended(self, notice: SensorNotice, time: datetime) -> SensorNotice:
        return replace(notice, ended_at=time, model_id=self.model_id)


def _steps_to_notice(model: MonitorModel) -> int:
    limits = model.parameters.sensors
    steps = model.inputs.steps_in(limits.notice_delay)
    # In slow data a purge also spoils the whole of the steps in which it begins and ends, and the one after.
    return steps + limits.notice_steps - 1 if model.inputs.step > model.parameters.signs.fast_step else steps

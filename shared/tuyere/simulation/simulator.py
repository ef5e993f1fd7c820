"""The simulator's public interface."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Self

import numpy as np
import pandas as pd

from tuyere.errors import InputError
from tuyere.messages.schemas import EARLIEST, Record
from tuyere.plant.formulas import Constants
from tuyere.plant.ids import furnace_id
from tuyere.simulation.actions import Action, Offsets
from tuyere.simulation.charging import Charging
from tuyere.simulation.episodes import Episode
from tuyere.simulation.furnace import FurnaceProcess
from tuyere.simulation.heat import heat_and_daily_iron
from tuyere.simulation.instruments import COLUMNS, read_instruments
from tuyere.simulation.noise import Noise
from tuyere.simulation.operation import CONSTANTS, Drifts, Operation
from tuyere.simulation.records import USUAL_METAL_TEMPERATURE, RecordGenerator
from tuyere.simulation.response import DEGREES_PER_HEAT, USUAL_RESPONSE, Response
from tuyere.simulation.routine import STOVE_CHANGES, stove_change_length
from tuyere.simulation.times import Floats, check_time, to_datetime
from tuyere.simulation.upsets import Upsets


class Simulator:
    """A furnace whose whole history is fixed by its seed, its episodes, the operators' actions and its response.

    It keeps no state: any span, in any order and at any step, gives the same value at the same instant.
    Spans are (start, end]. A time without a zone, or outside 1970 to 2199, raises InputError.

    >>> from datetime import UTC
    >>> noon, minute = datetime(2025, 3, 1, 12, tzinfo=UTC), timedelta(minutes=1)
    >>> len(Simulator(seed=1).readings(noon, noon + 5 * minute, step=minute))
    5
    """

    constants: Constants = CONSTANTS

    def __init__(
        self,
        seed: int,
        episodes: Sequence[Episode] = (),
        actions: Sequence[Action] = (),
        response: Response = USUAL_RESPONSE,
    ) -> None:
        self.seed = seed
        self.actions = tuple(actions)
        self._noise = Noise(seed)
        self._operation = Operation(Drifts(self._noise), Upsets(episodes), Offsets(actions), response)
        self._charging = Charging(self._noise, self._operation.upsets)

    def with_actions(self, actions: Sequence[Action]) -> Self:
        """Return the same furnace with more actions."""
        other = copy(self)
        other.actions = (*self.actions, *actions)
        other._operation = replace(self._operation, offsets=Offsets(other.actions))
        return other

    def readings(self, start: datetime, end: datetime, step: timedelta) -> pd.DataFrame:
        """Return a row for each multiple of `step` since the Unix epoch, and a column for each reading tag.

        A row holds that instant's samples, not means over the step. Ratios are NaN off blast.
        """
        index, t = _sample_times(start, end, step)
        if index.empty:
            return pd.DataFrame(index=index, columns=COLUMNS, dtype=float)
        furnace = FurnaceProcess(self._operation, self._charging, t)
        shown = read_instruments(self._noise, t, furnace.values(), furnace.off_blast)
        return pd.DataFrame(np.array([shown[tag] for tag in COLUMNS]).T, index, COLUMNS, copy=False)

    def metal_temperature(self, start: datetime, end: datetime, step: timedelta) -> "pd.Series[float]":
        """Return the hearth's true metal temperature, which samples read on average, at the times of `readings`."""
        index, t = _sample_times(start, end, step)
        heat = heat_and_daily_iron(self._operation, t)[0] if len(t) else t
        return pd.Series(USUAL_METAL_TEMPERATURE + DEGREES_PER_HEAT * heat, index)

    def records(self, furnace: str, start: datetime, end: datetime) -> list[Record]:
        """Return the lab, charge and log records that became known in the span, sorted by `known_at`."""
        _check_span(start, end)
        generator = RecordGenerator(furnace_id(furnace), self._operation, self._charging)
        if end <= start:
            return []
        span = start.timestamp(), end.timestamp()
        found = (*generator.lab(*span), *generator.charges(*span), *generator.log(*span))
        known = (record for record in found if start < record.known_at <= end)
        return sorted(known, key=lambda record: (record.known_at, record.type, record.id))

    def stove_changes(self, start: datetime, end: datetime) -> list[tuple[datetime, datetime]]:
        """Return the start and end of each stove change that begins in the span. Episodes never move them."""
        _check_span(start, end)
        numbers, starts = STOVE_CHANGES.around(self._noise, np.array([start.timestamp(), end.timestamp()]))
        ends = starts + stove_change_length(self._noise, numbers)
        changes = zip(map(to_datetime, starts), map(to_datetime, ends), strict=True)
        return [change for change in changes if start < change[0] <= end]


def _sample_times(start: datetime, end: datetime, step: timedelta) -> tuple[pd.DatetimeIndex, Floats]:
    _check_span(start, end)
    if step <= timedelta(0):
        raise InputError(f"cannot sample every {step.total_seconds():g} s; use a step over 0")
    steps = np.arange((start - EARLIEST) // step + 1, (end - EARLIEST) // step + 1)
    micros = steps * (step // timedelta.resolution) if len(steps) else steps
    return pd.DatetimeIndex(micros.astype("datetime64[us]"), tz="UTC", name="time"), micros / 1e6


def _check_span(start: datetime, end: datetime) -> None:
    check_time(start)
    check_time(end)

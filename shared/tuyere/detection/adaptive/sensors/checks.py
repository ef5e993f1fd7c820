"""Checking every reading, and setting aside those of faulty sensors."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.sensors.blast import drop_outdated
from tuyere.detection.adaptive.sensors.forward_fill import infer_deadbands
from tuyere.detection.adaptive.sensors.plausibility import find_implausible
from tuyere.detection.adaptive.sensors.profiles import NEVER_FROZEN, SensorSet
from tuyere.detection.adaptive.sensors.unit_changes import find_unit_changes
from tuyere.detection.arithmetic import all_in_row, take_columns
from tuyere.detection.inputs import StepBatch
from tuyere.detection.interface import FAULT_CODES
from tuyere.detection.memory import NEARLY_ZERO
from tuyere.models.modelfile import Array
from tuyere.plant.blast import DEAD_LINK_ZEROS
from tuyere.plant.states import SensorFault


class CheckedReadings(NamedTuple):
    """A batch after the checks. `stale`, `off_blast` and `logged` have one column, and the others one per tag."""

    values: Array  # NaN where a tag cannot be used
    as_read: Array  # the same, but with any jump that is not yet confirmed
    faults: Array  # why a tag cannot be used, as an index into FAULT_CODES
    steps_since_good: Array
    stale: Array
    off_blast: Array
    logged: Array  # whether the log accounts for the stoppage
    deadbands: Array


class SensorChecker:
    def __init__(self, context: DetectorContext, sensors: SensorSet) -> None:
        self.context = context
        self.sensors = sensors
        self.memory = context.memory
        self.limits = context.parameters.sensors
        self.profile = sensors.arrays

    def check(self, steps: StepBatch) -> CheckedReadings:
        """Check the next steps. No sensor is reported while the furnace is off blast or the whole feed is silent."""
        inputs = self.context.inputs
        # A lab writes 0 for "not measured". That is no sample, and no broken sensor.
        means = np.where(self.profile["sampled"] & self._out_of_range(steps.means), np.nan, steps.means)
        values, missing = inputs.fill_gaps(self.memory, means, steps.deadbands)
        out_of_range = self._out_of_range(values)
        on_change = ~np.isnan(steps.deadbands)
        deadbands = np.where(on_change, steps.deadbands, infer_deadbands(self.context, steps, self.sensors.is_blast))

        # A tag in another unit must not make its neighbours suspect, or look like a stoppage.
        wrong_unit = find_unit_changes(self.context, self.sensors, steps)
        despiked, spike = self._despike(np.where(wrong_unit, np.nan, values), deadbands)
        contradicted = find_implausible(self.context, self.sensors.table(despiked))
        corroborated = self._corroborated(despiked)
        frozen, feed_frozen = self._frozen(values, on_change)
        frozen &= np.isnan(deadbands)
        dropped_out = (values == 0) & self.sensors.is_never_zero
        failed = {
            SensorFault.OUT_OF_RANGE: out_of_range,
            SensorFault.IMPLAUSIBLE: wrong_unit | contradicted | (dropped_out & ~corroborated),
            SensorFault.FROZEN: self.memory.latched("frozen", frozen & ~corroborated, ~frozen),
            SensorFault.SPIKING: self._spiking(spike) & ~corroborated,
        }

        plausible = np.where(out_of_range | contradicted, np.nan, despiked)
        logged = inputs.logged_stoppage(self.memory, plausible, steps)
        off_blast = inputs.off_blast(self.memory, plausible, logged)
        stale = all_in_row(np.isnan(values) | self.profile["sampled"]) | (feed_frozen & ~off_blast)
        faults = self._fault_codes(failed, missing, running=~(stale | off_blast))
        # A reading is fresh unless it fills a gap, or is kept while a jump waits to be confirmed.
        is_as_read = despiked == means
        fresh = is_as_read & ~(self._unchanged_since_outage(means, stale) & on_change)
        usable = self._drop_outdated(np.where((faults > 0) | stale[:, None], np.nan, despiked), fresh)
        good = is_as_read & (faults == 0) & ~reduce(np.logical_or, failed.values())
        steps_since_good = self._steps_since_good(faults, good, means, spike, on_change)
        as_read = np.where(np.isnan(usable), np.nan, values)
        return CheckedReadings(usable, as_read, faults, steps_since_good, stale, off_blast, logged, deadbands)

    def _out_of_range(self, values: Array) -> Array:
        return np.asarray((values < self.profile["low"]) | (values > self.profile["high"]))

    def _despike(self, values: Array, deadbands: Array) -> tuple[Array, Array]:
        """Delay a jump that no other tag shares, until a second step confirms it. Also returns the spikes."""
        earlier = self.memory.with_history("despike", values, 2)
        before_last = earlier[:-2]
        last = earlier[1:-1]
        jumped = np.abs(values - last) > np.fmax(self.profile["jump"], 2 * deadbands)
        back = jumped & (np.abs(values - before_last) < np.abs(last - before_last) / 2)
        unconfirmed = jumped & ~back
        alone = unconfirmed & (unconfirmed.sum(axis=1, keepdims=True) == 1)
        # To delay one tag while a related one moves on would make up a difference between them.
        for group in self.sensors.related_columns if np.count_nonzero(alone) else ():
            alone[:, group] &= ~self._is_shared_move((values - last)[:, group], self.profile["usual"][group])
        return np.where(alone, last, values), back & (self.memory.lagged("alone", alone) == 1)

    def _is_shared_move(self, moves: Array, usual: Array) -> Array:
        """Where another of some related tags moves the same way, and far enough for its usual level."""
        shares = moves / np.where(usual > 0, usual, np.nan)
        own = shares[:, :, None]
        follows = shares[:, None, :] * np.sign(own) >= self.limits.follow_share * np.abs(own)
        return np.asarray(follows.sum(axis=2) > 1)

    def _spiking(self, spike: Array) -> Array:
        span = self.limits.memory_steps
        spikes = span * self.memory.ewma("spikes", spike + NEARLY_ZERO, span)
        return self.memory.latched("spiking", spikes > self.limits.spikes - 1, spikes < 1)

    def _corroborated(self, values: Array) -> Array:
        """Where a generic variable is trusted because another is far out: it may be a valve at its stop."""
        far_out = self.sensors.is_far_out(values)
        another = far_out.sum(axis=1, keepdims=True) > far_out
        return np.asarray(self.memory.within("borne out", another, self.limits.memory_steps) & self.sensors.is_generic)

    def _frozen(self, values: Array, on_change: Array) -> tuple[Array, Array]:
        """Which tags have stood still for too long, and whether all have, as when a link repeats its last row."""
        last = self.memory.lagged("last", values)
        same = np.abs(values - last) <= 1e-12 * np.abs(last)
        still = self.memory.run_length("still", same & ~on_change)
        frozen_steps = self.profile["frozen_steps"]
        can_freeze = frozen_steps < NEVER_FROZEN
        all_still = np.where(np.isnan(values) | ~can_freeze, np.inf, still).min(axis=1)
        # One tag is given several times its ordinary run, but all together never stand still for longer than that.
        feed_limit = max(frozen_steps.min() / self.limits.freeze_factor, self.context.inputs.holds.min())
        is_enough = np.count_nonzero(can_freeze) >= DEAD_LINK_ZEROS
        feed_frozen = (all_still > feed_limit) & np.isfinite(all_still) & is_enough
        shut_off = self.profile["setting"] & (values == 0)
        return (still >= frozen_steps) & ~shut_off, feed_frozen

    def _fault_codes(self, failed: dict[SensorFault, Array], missing: Array, running: Array) -> Array:
        """The code of the first check that each tag fails. It stays until the tag has recovered."""
        faults = np.zeros_like(missing, np.int8)
        for fault, has_failed in reversed(failed.items()):
            faults[has_failed] = FAULT_CODES.index(fault)
        faults[~running] = 0
        recovery = min(self.context.steps_in(self.limits.recovery), self.limits.memory_steps)
        recovering = self.memory.within("faulty", faults > 0, recovery)
        faults[recovering] = self.memory.ffill("fault", np.where(faults, faults, np.float64(np.nan)))[recovering]
        faults[missing] = FAULT_CODES.index(SensorFault.MISSING)
        faults[~running] = 0
        return faults

    def _unchanged_since_outage(self, means: Array, stale: Array) -> Array:
        """Where a tag has not changed since the feed was stale. A change may have been lost, so its value is old."""
        changed = means != self.memory.lagged("read before", self.memory.ffill("read", means))
        return self.memory.latched("unheard", stale[:, None], changed)

    def _steps_since_good(self, faults: Array, good: Array, means: Array, spike: Array, on_change: Array) -> Array:
        """Count from where a fault began. Readings look good early in a freeze, and between spikes, but are not."""
        memory = self.memory
        before = memory.lagged("sample before", memory.ffill("sample", means))
        changed = good & (np.abs(means - before) > 1e-12 * np.abs(before))
        is_calm = good & (memory.run_length("without spikes", ~spike) > self.limits.memory_steps)
        since_calm = memory.steps_since("calm", is_calm)
        # A tag that is sent on change was last read when it changed.
        since_good = memory.steps_since("good", np.where(on_change, changed, good))
        # A tag that has no fault yet may be at the start of a freeze.
        is_frozen = (faults == 0) | (faults == FAULT_CODES.index(SensorFault.FROZEN))
        is_spiking = faults == FAULT_CODES.index(SensorFault.SPIKING)
        return np.where(is_frozen, memory.steps_since("changed", changed), np.where(is_spiking, since_calm, since_good))

    def _drop_outdated(self, values: Array, fresh: Array) -> Array:
        [blast] = self.sensors.is_blast.nonzero()
        jumps = self.limits.blast_jump * np.abs(self.profile["usual"][blast])
        values[:, blast] = drop_outdated(self.memory, take_columns(values, blast), take_columns(fresh, blast), jumps)
        return values

"""Checking every reading, and setting aside those of faulty sensors."""

from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.context import DetectorContext
from tuyere.detection.adaptive.sensors.blast import drop_outdated
from tuyere.detection.adaptive.sensors.forward_fill import infer_deadbands
from tuyere.detection.adaptive.sensors.plausibility import find_implausible
from tuyere.detection.adaptive.sensors.profiles import NEVER_FROZEN, SensorSet
from tuyere.detection.adaptive.sensors.unit_changes import find_unit_changes
from tuyere.detection.inputs import StepBatch
from tuyere.detection.interface import FAULT_CODES
from tuyere.models.modelfile import Array
from tuyere.plant.blast import DEAD_LINK_ZEROS
from tuyere.plant.states import SensorFault


class CheckedReadings(NamedTuple):
    """A batch after the sensor checks. `stale` and `off_blast` have one column, and the others one per tag."""

    values: Array  # NaN where a tag cannot be used
    as_read: Array  # the same, but with any jump that is not yet confirmed
    faults: Array  # why a tag cannot be used, as an index into FAULT_CODES
    steps_since_good: Array
    stale: Array
    off_blast: Array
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
        deadbands = np.where(on_change, steps.deadbands, infer_deadbands(self.context, steps))

        # A tag in another unit must not make its neighbours suspect, or look like a stoppage.
        wrong_unit = find_unit_changes(self.context, steps, self.profile["usual"], self.profile["jump"])
        despiked, spike = self._despike(np.where(wrong_unit, np.nan, values), deadbands)
        contradicted = find_implausible(self.context, self.sensors.table(despiked))
        corroborated = self._corroborated(despiked)
        frozen, feed_frozen = self._frozen(values, on_change)
        frozen &= np.isnan(deadbands)
        failed = {
            SensorFault.OUT_OF_RANGE: out_of_range,
            SensorFault.IMPLAUSIBLE: wrong_unit | contradicted | (self._dropped_out(values) & ~corroborated),
            SensorFault.FROZEN: self.memory.latched("frozen", frozen & ~corroborated, ~frozen),
            SensorFault.SPIKING: self._spiking(spike) & ~corroborated,
        }

        off_blast = inputs.off_blast(self.memory, np.where(out_of_range | contradicted, np.nan, despiked), steps)
        stale = np.isnan(values[:, ~self.profile["sampled"]]).all(axis=1) | (feed_frozen & ~off_blast)
        faults = self._fault_codes(failed, missing, running=~(stale | off_blast))
        # A reading is fresh unless it fills a gap, or is kept while a jump waits to be confirmed.
        fresh = (despiked == means) & ~(self._unchanged_since_outage(means, stale) & on_change)
        usable = self._drop_outdated(np.where((faults > 0) | stale[:, None], np.nan, despiked), fresh)
        good = (despiked == means) & (faults == 0) & ~np.any(list(failed.values()), axis=0)
        steps_since_good = self._steps_since_good(faults, good, means, spike, on_change)
        as_read = np.where(np.isnan(usable), np.nan, values)
        return CheckedReadings(usable, as_read, faults, steps_since_good, stale, off_blast, deadbands)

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
        for group in self.sensors.related_columns:
            alone[:, group] &= ~self._is_shared_move((values - last)[:, group], self.profile["usual"][group])
        return np.where(alone, last, values), back & (self.memory.lagged("alone", alone) == 1)

    def _is_shared_move(self, moves: Array, usual: Array) -> Array:
        """Where another of some related tags moves the same way, and far enough for its usual level."""
        shares = moves / np.where(usual > 0, usual, np.nan)
        own = shares[:, :, None]
        follows = shares[:, None, :] * np.sign(own) >= self.limits.follow_share * np.abs(own)
        return np.asarray(follows.sum(axis=2) > 1)

    def _spiking(self, spike: Array) -> Array:
        spikes = self.limits.memory_steps * self.memory.ewma("spikes", spike, self.limits.memory_steps)
        return self.memory.latched("spiking", spikes > self.limits.spikes - 1, spikes < 1)

    def _is_far_out(self, values: Array | float) -> Array:
        """Where a tag is further from its usual level than the whole width of its ordinary range."""
        return np.asarray(np.abs(values - self.profile["usual"]) > 2 * self.profile["spread"])

    def _corroborated(self, values: Array) -> Array:
        """Where a generic variable is trusted because another is far out: it may be a valve at its stop."""
        far_out = self._is_far_out(values)
        another = far_out.sum(axis=1, keepdims=True) > far_out
        return np.asarray(self.memory.within("borne out", another, self.limits.memory_steps) & self.sensors.is_generic)

    def _dropped_out(self, values: Array) -> Array:
        """Where a tag is exactly zero, although it is never near zero and operators cannot turn it off."""
        can_be_off = self.profile["setting"] | self.sensors.is_blast
        return np.asarray((values == 0) & self._is_far_out(0) & ~can_be_off)

    def _frozen(self, values: Array, on_change: Array) -> tuple[Array, Array]:
        """Which tags have stood still for too long, and whether all have, as when a link repeats its last row."""
        same = np.isclose(values, self.memory.lagged("last", values), rtol=1e-12, atol=0)
        still = self.memory.run_length("still", same & ~on_change)
        frozen_steps = self.profile["frozen_steps"]
        can_freeze = frozen_steps < NEVER_FROZEN
        all_still = np.where(np.isnan(values), np.inf, still)[:, can_freeze].min(axis=1, initial=np.inf)
        # One tag is given several times its ordinary run, but all together never stand still for longer than that.
        feed_limit = max(frozen_steps.min() / self.limits.freeze_factor, min(self.context.inputs.hold_steps))
        feed_frozen = (all_still > feed_limit) & np.isfinite(all_still) & (can_freeze.sum() >= DEAD_LINK_ZEROS)
        shut_off = self.profile["setting"] & (values == 0)
        return (still >= frozen_steps) & ~shut_off, feed_frozen

    def _fault_codes(self, failed: dict[SensorFault, Array], missing: Array, running: Array) -> Array:
        """The code of the first check that each tag fails. It stays until the tag has recovered."""
        faults = np.select(list(failed.values()), [FAULT_CODES.index(fault) for fault in failed]) * running[:, None]
        recovery = min(self.context.steps_in(self.limits.recovery), self.limits.memory_steps)
        recovering = self.memory.within("faulty", faults > 0, recovery)
        faults = np.where(recovering, self.memory.ffill("fault", np.where(faults, faults, np.nan)), 0)
        faults = np.where(missing, FAULT_CODES.index(SensorFault.MISSING), faults)
        return np.asarray(faults * running[:, None], dtype=int)

    def _unchanged_since_outage(self, means: Array, stale: Array) -> Array:
        """Where a tag has not changed since the feed was stale. A change may have been lost, so its value is old."""
        changed = means != self.memory.lagged("read before", self.memory.ffill("read", means))
        return self.memory.latched("unheard", np.broadcast_to(stale[:, None], changed.shape), changed)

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
        is_frozen = np.isin(faults, [0, FAULT_CODES.index(SensorFault.FROZEN)])
        is_spiking = faults == FAULT_CODES.index(SensorFault.SPIKING)
        return np.select([is_frozen, is_spiking], [memory.steps_since("changed", changed), since_calm], since_good)

    def _drop_outdated(self, values: Array, fresh: Array) -> Array:
        blast = self.sensors.is_blast
        jumps = self.limits.blast_jump * np.abs(self.profile["usual"][blast])
        values[:, blast] = drop_outdated(self.memory, values[:, blast], fresh[:, blast], jumps)
        return values

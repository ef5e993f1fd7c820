"""Sensor validation: setting aside what an instrument, and not the process, has done."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tuyere.detection.adaptive.blast_check import followed, without_outdated
from tuyere.detection.adaptive.filling import filled_deadbands
from tuyere.detection.adaptive.habits import NEVER, Sensors
from tuyere.detection.adaptive.plausibility import implausible
from tuyere.detection.adaptive.units import in_another_unit
from tuyere.detection.inputs import StepBatch
from tuyere.detection.interface import FAULT_CODES
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters
from tuyere.models.modelfile import Array
from tuyere.plant.blast import DEAD_LINK_ZEROS
from tuyere.plant.states import SensorFault


class Checked(NamedTuple):
    """`values` is NaN where a tag cannot be used, and `faults` says why by a code from FAULTS.

    `read` is the same, but with any jump that still waits to be confirmed. `unsound_steps` is as in `Findings`.
    """

    values: Array
    read: Array
    faults: Array
    steps_since_good: Array
    stale: Array
    off_blast: Array
    deadbands: Array


def check(memory: Memory, sensors: Sensors, parameters: Parameters, steps: StepBatch) -> Checked:
    """Nothing is blamed on a sensor while the furnace is off blast or the whole feed is silent."""
    return _Checking(memory, sensors, parameters).check(steps)


@dataclass(frozen=True)
class _Checking:
    memory: Memory
    sensors: Sensors
    parameters: Parameters

    def check(self, steps: StepBatch) -> Checked:
        memory = self.memory
        intake = self.sensors.intake
        habit = self.sensors.habit
        # A lab writes 0 for "not measured". That is no sample, and no broken sensor.
        means = np.where(habit["sampled"] & self._out_of_range(steps.means), np.nan, steps.means)
        values, missing = intake.fill_gaps(memory, means, steps.deadbands)
        out_of_range = self._out_of_range(values)
        on_change = ~np.isnan(steps.deadbands)
        deadbands = np.where(on_change, steps.deadbands, filled_deadbands(memory, intake, self.parameters, steps))

        # A tag in another unit must not cast doubt on its neighbours, or pass for a stoppage.
        rescaled = in_another_unit(memory, intake, steps, habit["usual"], habit["jump"])
        calm, spike = self._despike(np.where(rescaled, np.nan, values), deadbands)
        contradicted = self._contradicted(calm)
        borne_out = self._borne_out(calm)
        frozen, feed_frozen = self._frozen(values, on_change)
        frozen &= np.isnan(deadbands)
        tests = {
            SensorFault.OUT_OF_RANGE: out_of_range,
            SensorFault.IMPLAUSIBLE: rescaled | contradicted | (self._dropped_out(values) & ~borne_out),
            SensorFault.FROZEN: memory.latched("frozen", frozen & ~borne_out, ~frozen),
            SensorFault.SPIKING: self._spiking(spike) & ~borne_out,
        }

        off_blast = intake.off_blast(memory, np.where(out_of_range | contradicted, np.nan, calm), steps)
        stale = np.isnan(values[:, ~habit["sampled"]]).all(axis=1) | (feed_frozen & ~off_blast)
        faults = self._faults(tests, missing, running=~(stale | off_blast))
        moved = means != memory.lagged("read before", memory.ffill("read", means))
        # A reading is fresh unless it is held over a gap, or while a jump waits to be confirmed.
        fresh = (calm == means) & ~(self._unheard(moved, stale) & on_change)
        usable = self._without_outdated(np.where((faults > 0) | stale[:, None], np.nan, calm), fresh)
        good = (calm == means) & (faults == 0) & ~np.any(list(tests.values()), axis=0)
        unsound_steps = self._unsound_steps(faults, good, means, spike, on_change)
        read = np.where(np.isnan(usable), np.nan, values)
        return Checked(usable, read, faults, unsound_steps, stale, off_blast, deadbands)

    def _out_of_range(self, values: Array) -> Array:
        return np.asarray((values < self.sensors.habit["low"]) | (values > self.sensors.habit["high"]))

    def _despike(self, values: Array, deadbands: Array) -> tuple[Array, Array]:
        """Believe a jump that no other tag shares only once a second step confirms it. One that is not is a spike."""
        earlier = self.memory.with_history("despike", values, 2)
        before_last = earlier[:-2]
        last = earlier[1:-1]
        jumped = np.abs(values - last) > np.fmax(self.sensors.habit["jump"], 2 * deadbands)
        back = jumped & (np.abs(values - before_last) < np.abs(last - before_last) / 2)
        unconfirmed = jumped & ~back
        alone = unconfirmed & (unconfirmed.sum(axis=1, keepdims=True) == 1)
        # To hold one tag back while a related one moves on would make up a difference between them.
        for group in self.sensors.related:
            usual = self.sensors.habit["usual"][group]
            alone[:, group] &= ~followed((values - last)[:, group], usual, self.parameters.sensors.follow_share)
        return np.where(alone, last, values), back & (self.memory.lagged("alone", alone) == 1)

    def _spiking(self, spike: Array) -> Array:
        limits = self.parameters.sensors
        spikes = limits.memory_steps * self.memory.ewma("spikes", spike, limits.memory_steps)
        return self.memory.latched("spiking", spikes > limits.spikes - 1, spikes < 1)

    def _contradicted(self, values: Array) -> Array:
        intake = self.sensors.intake
        contradicted = np.zeros(values.shape, dtype=bool)
        for tag, doubted in implausible(self.memory, intake, self.parameters, self.sensors.readings(values)):
            if tag in intake.tags:
                contradicted[:, intake.tags.index(tag)] |= doubted
        return contradicted

    def _is_far_out(self, values: Array | float) -> Array:
        """Further from its usual level than the whole width of its ordinary range."""
        return np.asarray(np.abs(values - self.sensors.habit["usual"]) > 2 * self.sensors.habit["spread"])

    def _borne_out(self, values: Array) -> Array:
        """A generic variable is believed while another is far out: it may be a valve at its stop."""
        far_out = self._is_far_out(values)
        another = far_out.sum(axis=1, keepdims=True) > far_out
        lately = self.memory.within("borne out", another, self.parameters.sensors.memory_steps)
        return np.asarray(lately & self.sensors.is_generic)

    def _dropped_out(self, values: Array) -> Array:
        """Exactly zero, in a tag that is never near it and that operators cannot turn off."""
        can_be_off = self.sensors.habit["setting"] | self.sensors.is_blast
        return np.asarray((values == 0) & self._is_far_out(0) & ~can_be_off)

    def _frozen(self, values: Array, on_change: Array) -> tuple[Array, Array]:
        """Which tags have stood still for too long, and whether all have, as when a link repeats its last row."""
        same = np.isclose(values, self.memory.lagged("last", values), rtol=1e-12, atol=0)
        still = self.memory.run_length("still", same & ~on_change)
        limits = self.sensors.habit["frozen_steps"]
        lively = limits < NEVER
        together = np.where(np.isnan(values), np.inf, still)[:, lively].min(axis=1, initial=np.inf)
        # One tag is given several times its ordinary run, but all together never stand still for longer than that.
        ordinary = limits.min() / self.parameters.sensors.freeze_factor
        whole = (together > max(ordinary, min(self.sensors.intake.hold_steps))) & (lively.sum() >= DEAD_LINK_ZEROS)
        shut_off = self.sensors.habit["setting"] & (values == 0)
        return (still >= limits) & ~shut_off, whole & np.isfinite(together)

    def _faults(self, tests: dict[SensorFault, Array], missing: Array, running: Array) -> Array:
        """The first test that each tag fails, which stands until it has recovered."""
        limits = self.parameters.sensors
        faults = np.select(list(tests.values()), [FAULT_CODES.index(fault) for fault in tests]) * running[:, None]
        recovery = min(self.sensors.intake.steps_in(limits.recovery), limits.memory_steps)
        recovering = self.memory.within("faulty", faults > 0, recovery)
        faults = np.where(recovering, self.memory.ffill("fault", np.where(faults, faults, np.nan)), 0)
        faults = np.where(missing, FAULT_CODES.index(SensorFault.MISSING), faults)
        return np.asarray(faults * running[:, None], dtype=int)

    def _unheard(self, moved: Array, stale: Array) -> Array:
        """A change may have been lost in a silence, so a steady value is old until it is sent again."""
        return self.memory.latched("unheard", np.broadcast_to(stale[:, None], moved.shape), moved)

    def _unsound_steps(self, faults: Array, good: Array, means: Array, spike: Array, on_change: Array) -> Array:
        """Readings look good for a while in a freeze and between spikes, so those are counted from where they began."""
        memory = self.memory
        before = memory.lagged("sample before", memory.ffill("sample", means))
        changed = good & (np.abs(means - before) > 1e-12 * np.abs(before))
        steps = self.parameters.sensors.memory_steps
        is_calm = good & (memory.run_length("without spikes", ~spike) > steps)
        since_calm = memory.steps_since("calm", is_calm)
        # A tag that is sent on change was last read when it changed.
        since_good = memory.steps_since("good", np.where(on_change, changed, good))
        # A tag that has no fault yet may be at the start of a freeze.
        is_frozen = np.isin(faults, [0, FAULT_CODES.index(SensorFault.FROZEN)])
        is_spiking = faults == FAULT_CODES.index(SensorFault.SPIKING)
        return np.select([is_frozen, is_spiking], [memory.steps_since("changed", changed), since_calm], since_good)

    def _without_outdated(self, values: Array, fresh: Array) -> Array:
        blast = self.sensors.is_blast
        jumps = self.parameters.sensors.blast_jump * np.abs(self.sensors.habit["usual"][blast])
        values[:, blast] = without_outdated(self.memory, values[:, blast], fresh[:, blast], jumps)
        return values

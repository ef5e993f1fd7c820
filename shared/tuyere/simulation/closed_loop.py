"""The simulated furnace in closed loop: each hour an adviser sees its messages, and an operator follows the advice."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np

from tuyere.durations import HOUR, MINUTE, SECOND, to_microseconds
from tuyere.messages.blocks import Message
from tuyere.messages.recording import to_blocks
from tuyere.messages.schemas import ticks
from tuyere.plant.levers import Lever
from tuyere.simulation.actions import Action
from tuyere.simulation.noise import Noise
from tuyere.simulation.simulator import Simulator

# It takes an hour's messages, which end with ticks, and returns the changes to make now.
Adviser = Callable[[Sequence[Message]], Mapping[Lever, float]]

_QUICKEST_OPERATOR = 5 * MINUTE
_SLOWEST_OPERATOR = 40 * MINUTE
# Simulating this long costs little more than one hour. What comes after an action is simulated again.
_LOOK_AHEAD = 8 * HOUR


def follow_advice(seed: int, issued_at: datetime, advice: Mapping[Lever, float]) -> list[Action]:
    """Return what the simulated operator does about some advice: all of it, a little later."""
    share = Noise(seed).uniform("operator", np.array([int(issued_at.timestamp())])).item()
    delay = _QUICKEST_OPERATOR + share * (_SLOWEST_OPERATOR - _QUICKEST_OPERATOR)
    return [Action(issued_at + delay // SECOND * SECOND, lever, amount) for lever, amount in advice.items()]


def run_closed_loop(
    simulator: Simulator, adviser: Adviser, furnace: str, start: datetime, end: datetime, step: timedelta | None
) -> Simulator:
    """Run the whole hours from `start` to `end`, and return the simulator with the operator's actions added.

    The adviser gets exactly what the returned simulator gives: its records, and its readings at every `step`, if any.
    """
    clock = start
    while clock + HOUR <= end:
        for messages in _hourly_messages(simulator, furnace, clock, min(clock + _LOOK_AHEAD, end), step):
            clock += HOUR
            if advice := adviser(messages):
                simulator = simulator.with_actions(follow_advice(simulator.seed, clock, advice))
                break
    return simulator


def _hourly_messages(
    simulator: Simulator, furnace: str, start: datetime, end: datetime, step: timedelta | None
) -> Iterator[list[Message]]:
    blocks = list(to_blocks(simulator.readings(start, end, step), furnace)) if step else []
    records = simulator.records(furnace, start, end)
    known = [record.known_at for record in records]
    while (stop := start + HOUR) <= end:
        span = to_microseconds(start), to_microseconds(stop)
        readings = [block.take(slice(*block.times.searchsorted(span, "right"))) for block in blocks]
        new_records = records[bisect_right(known, start) : bisect_right(known, stop)]
        yield [*new_records, *readings, *ticks(furnace, stop)]
        start = stop

"""Operators' actions, the furnace's response to them, and the closed loop."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuyere.durations import DAY, HOUR, MINUTE, SECOND
from tuyere.errors import InputError
from tuyere.messages.blocks import Block
from tuyere.messages.schemas import Record
from tuyere.plant.levers import LEVER_TAGS, AdviceSettings, Lever
from tuyere.simulation import Action, Response, Simulator
from tuyere.simulation.actions import LEVERS
from tuyere.simulation.closed_loop import run_closed_loop
from tuyere.simulation.history import record_table
from tuyere.simulation.response import USUAL_RESPONSE

START = datetime(2025, 3, 1, tzinfo=UTC)
END = START + 2 * DAY
STEP = 10 * MINUTE
AMOUNTS = {Lever.COAL: 3, Lever.BLAST_TEMPERATURE: 40, Lever.WIND: -200, Lever.COKE: 10}
ASSUMED = AdviceSettings()

actions = st.builds(
    Action,
    time=st.integers(-3600, 6 * 3600).map(lambda seconds: START + seconds * SECOND),
    lever=st.sampled_from(LEVERS),
    amount=st.floats(-100, 100),
)


@pytest.mark.parametrize("lever", LEVERS)
def test_an_action_shows_in_its_reading_and_warms_the_casts(lever):
    alone = Simulator(1)
    changed = Simulator(1, actions=[Action(START, lever, AMOUNTS[lever])])
    readings = changed.readings(START, END, STEP) - alone.readings(START, END, STEP)
    records = record_table(changed, END - DAY, END).mean() - record_table(alone, END - DAY, END).mean()
    true = changed.metal_temperature(END - DAY, END, STEP) - alone.metal_temperature(END - DAY, END, STEP)

    assert readings[LEVER_TAGS[lever]].to_numpy() == pytest.approx(AMOUNTS[lever], rel=0.1)
    assert records.hot_metal_temperature == pytest.approx(true.mean(), abs=0.5)
    assert true.min() > 5
    assert records.hot_metal_si > 0
    assert np.sign(records.coke_charged) == {Lever.COKE: 1, Lever.WIND: -1}.get(lever, 0)


@pytest.mark.parametrize("lever", LEVERS)
@pytest.mark.parametrize(("gain", "later_h"), [(0.5, -2), (1, 0), (2, 2)])
def test_the_response_is_what_the_advice_assumes_scaled_and_shifted(lever, gain, later_h):
    alone = Simulator(1, response=Response.assumed_by(ASSUMED).changed(gain, later_h * HOUR))
    changed = alone.with_actions([Action(START, lever, AMOUNTS[lever])])
    rise = changed.metal_temperature(START, END, STEP) - alone.metal_temperature(START, END, STEP)
    coal_rate = (changed.readings(START, END, STEP) - alone.readings(START, END, STEP)).coal_rate.mean()
    coke = AMOUNTS[lever] * ASSUMED.lever(lever).worth
    if lever in (Lever.COAL, Lever.WIND):
        coke = ASSUMED.coal.worth * coal_rate
    in_full = rise[START + DAY :].mean()
    half_done_h = ((rise > in_full / 2).idxmax() - START) / HOUR
    delay_h = max(np.mean(ASSUMED.lever(lever).acts_after_h) + later_h, 0.5)

    assert in_full == pytest.approx(gain * ASSUMED.degrees_per_kg * coke, rel=0.03)
    assert half_done_h == pytest.approx(delay_h, rel=0.03, abs=0.2)  # the heat is worked out every 10 minutes


def test_a_gain_scales_the_levers_and_not_the_disturbances():
    none, once, twice = (
        Simulator(1, response=USUAL_RESPONSE.changed(gain)).metal_temperature(START, START + 20 * DAY, HOUR)
        for gain in (0, 1, 2)
    )

    assert none.std() > 5
    assert (once - none).std() > 3
    pd.testing.assert_series_equal(twice - once, once - none, atol=1e-6)


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.lists(actions, min_size=1, max_size=4))
def test_actions_change_nothing_up_to_their_time_and_their_order_does_not_matter(taken):
    *earlier, last = sorted(taken, key=lambda action: action.time)
    span = last.time - 3 * HOUR, last.time
    before = Simulator(1, actions=earlier)
    after = Simulator(1, actions=taken)

    pd.testing.assert_frame_equal(after.readings(*span, MINUTE), before.readings(*span, MINUTE), check_exact=True)
    assert after.records("bf1", *span) == before.records("bf1", *span)
    assert after.readings(START, END, HOUR).equals(before.with_actions([last]).readings(START, END, HOUR))
    assert (after.readings(START, END, HOUR).coal_injection >= 0).all()


def test_the_adviser_sees_the_furnace_that_its_advice_made_and_the_operator_follows_within_40_minutes():
    seen = []
    advised = []

    def adviser(messages):
        seen.extend(messages)
        now = messages[-1].time
        if now.hour not in (1, 2, 15):
            return {}
        advised.append(now)
        return {Lever.COAL: 1.5}

    result = run_closed_loop(Simulator(1), adviser, "bf1", START, END + 30 * MINUTE, STEP)
    readings = np.concatenate([message.values for message in seen if isinstance(message, Block)])
    delays = {action.time - time for action, time in zip(result.actions, advised, strict=True)}

    np.testing.assert_array_equal(readings, result.readings(START, END, STEP))
    assert [message for message in seen if isinstance(message, Record)] == result.records("bf1", START, END)
    assert len(delays) == 6
    assert 5 * MINUTE <= min(delays) < max(delays) <= 40 * MINUTE


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Action(START, Lever.MOISTURE, 1), "no lever 'moisture'"),
        (lambda: Action(START, "cole", 1), "did you mean"),
        (lambda: Action(START, Lever.COAL, float("nan")), "finite"),
        (lambda: Action(START.replace(tzinfo=None), Lever.COAL, 1), "time zone"),
        (lambda: USUAL_RESPONSE.changed(float("inf")), "finite worth"),
        (lambda: USUAL_RESPONSE.changed(later_by=DAY), "delay for coal"),
        (lambda: Response({}, {}), "worth for coal"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()

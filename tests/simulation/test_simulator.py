"""The simulator's contract: one value for each instant, however it is asked for."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import ONLY_DERIVED
from tuyere.durations import HOUR, MINUTE, SECOND
from tuyere.errors import InputError
from tuyere.messages.schemas import EARLIEST, LATEST
from tuyere.plant.conditions import Condition
from tuyere.plant.tag_types import Kind
from tuyere.plant.tags import TAGS
from tuyere.simulation import Episode, Simulator

START = datetime(2025, 3, 1, tzinfo=UTC)

episodes = st.builds(
    Episode,
    kind=st.sampled_from([*Condition, "wind_down"]),
    start=st.integers(-240, 120).map(lambda minutes: START + minutes * MINUTE),
    duration=st.none() | st.integers(60, 7200).map(lambda seconds: seconds * SECOND),
    onset=st.none() | st.integers(0, 60).map(lambda seconds: seconds * SECOND),
    severity=st.floats(0.1, 3),
)
simulators = st.builds(Simulator, seed=st.integers(), episodes=st.lists(episodes, max_size=3))
cuts = st.integers(0, 3 * 3600 * 1000).map(lambda ms: START + timedelta(milliseconds=ms))
seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)


@seeded
@given(simulators, cuts, st.integers(1, 200))
def test_readings_do_not_depend_on_chunking_or_step(simulator, cut, multiple):
    end = START + 3 * HOUR
    step = 10 * SECOND
    whole = simulator.readings(START, end, step)
    chunks = [simulator.readings(cut, end, step), simulator.readings(START, cut, step)]
    coarse = simulator.readings(START, end, multiple * step)
    single = simulator.readings(end - SECOND, end, SECOND)

    pd.testing.assert_frame_equal(pd.concat(chunks[::-1]), whole, check_exact=True)
    pd.testing.assert_frame_equal(coarse, whole.loc[coarse.index], check_exact=True)
    pd.testing.assert_frame_equal(single, whole.tail(1), check_exact=True)
    assert not np.isinf(whole).any(axis=None)


@seeded
@given(simulators, st.data())
def test_records_do_not_depend_on_chunking(simulator, data):
    end = START + 3 * HOUR
    whole = simulator.records("bf1", START, end)
    cut = data.draw(cuts | st.sampled_from([START, *(record.known_at for record in whole)]))

    assert simulator.records("bf1", START, cut) + simulator.records("bf1", cut, end) == whole
    assert [record.known_at for record in whole] == sorted(record.known_at for record in whole)
    assert len({(record.type, record.time, record.id) for record in whole}) == len(whole)


@seeded
@given(episodes)
def test_an_episode_changes_nothing_before_it_starts(episode):
    span = episode.start - 2 * HOUR, episode.start - SECOND
    upset = Simulator(1, [episode])
    calm = Simulator(1)

    assert upset.readings(*span, MINUTE).equals(calm.readings(*span, MINUTE))
    assert upset.records("bf1", *span) == calm.records("bf1", *span)


def test_a_seed_fixes_the_furnace():
    first, again, other = (Simulator(seed).readings(START, START + HOUR, MINUTE) for seed in (1, 1, 2))

    assert first.equals(again)
    assert (first != other).any().all()


def test_rows_fall_on_multiples_of_the_step_after_the_start_and_up_to_the_end():
    local = START.astimezone(ZoneInfo("Asia/Kolkata"))
    rows = Simulator(1).readings(local, local + 2 * HOUR, HOUR)

    assert list(rows.index) == [START + HOUR, START + 2 * HOUR]
    assert (rows.index.name, str(rows.index.tz)) == ("time", "UTC")


def test_there_is_a_float_column_for_every_reading_tag():
    rows = Simulator(1).readings(START, START + SECOND, SECOND)
    numbered = {*(f"top_temperature_{n}" for n in (1, 2, 3, 4)), "stockline_1", "stockline_2"}

    readings = {name for name, tag in TAGS.items() if tag.kind is Kind.READING}
    not_simulated = {"blast_moisture", "coal_set_point", "production", "slag_rate"}
    assert set(rows) == readings - ONLY_DERIVED - not_simulated | numbered
    assert rows.shape[1] == 39
    assert (rows.dtypes == np.float64).all()


@pytest.mark.parametrize("end", [START + SECOND, START, START - 30 * HOUR])
def test_a_span_with_no_step_in_it_is_an_empty_table(end):
    simulator = Simulator(1)

    pd.testing.assert_frame_equal(
        simulator.readings(START, end, MINUTE), simulator.readings(START, START + MINUTE, MINUTE).head(0)
    )
    assert simulator.records("bf1", START, end) == []
    assert simulator.stove_changes(START, end) == []


@pytest.mark.parametrize("start", [EARLIEST, LATEST - 3 * HOUR - SECOND])
def test_it_runs_at_both_ends_of_the_time_that_messages_allow(start):
    assert Simulator(1).readings(start, start + 3 * HOUR, MINUTE).notna().all(axis=None)
    assert Simulator(1).records("bf1", start, start + 3 * HOUR)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Simulator(1).readings(START, START + HOUR, timedelta(0)), "step"),
        (lambda: Simulator(1).readings(START.replace(tzinfo=None), START, MINUTE), "time zone"),
        (lambda: Simulator(1).records("bf1", EARLIEST - HOUR, START), "1970"),
        (lambda: Simulator(1).records("no such id", START, START + HOUR), "furnace id"),
        (lambda: Episode("hangin", START), "did you mean 'hanging'"),
        (lambda: Episode(Condition.SLIP, START.replace(tzinfo=None)), "time zone"),
        (lambda: Episode(Condition.SLIP, START, duration=timedelta(0)), "cannot last"),
        (lambda: Episode(Condition.SLIP, START, onset=-SECOND), "cannot build"),
        (lambda: Episode(Condition.SLIP, START, duration=MINUTE, onset=HOUR), "cannot build"),
        (lambda: Episode(Condition.SLIP, START, severity=0), "severity"),
        (lambda: Episode(Condition.SLIP, START, severity=float("nan")), "severity"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()

"""Hours and forecasts as the stores hold them while a lab runs late and corrects itself."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import HOUR, MINUTE, START, observed_rows, register_furnace, rows_of
from tuyere.bootstrap.pipeline import Pipeline
from tuyere.messages.results import Forecast, HourStatus
from tuyere.messages.schemas import Record, ticks
from tuyere.plant.config import Plant
from tuyere.scoring.model import StatusModel
from tuyere.simulation import Simulator
from tuyere.status.service import StatusState, StatusStep
from tuyere.storage.schema import results as result_tables


def readings(start, end):
    return list(observed_rows(Simulator(3).readings(start, end, 5 * MINUTE), Plant(), "a"))


def sulphur(share, sampled, known):
    return Record(type="lab", furnace="a", time=sampled, available_at=known, values={"hot_metal_s": share})


def cast(known=START + MINUTE):
    values = {"hot_metal_temperature": 1500, "hot_metal_si": 0.45, "hot_metal_ti": 0.08}
    return Record(type="lab", furnace="a", time=START + MINUTE, available_at=known, values=values)


@pytest.fixture
def live(folder_stores, status_file):
    stores = folder_stores
    register_furnace(stores.database, "a", status_file)
    pipeline = Pipeline(stores)

    def run(start, end, *records):
        pipeline.feed([*readings(START + start, START + end), *records, *ticks("a", START + end)])
        return rows_of(stores.database, result_tables.hours), rows_of(stores.database, result_tables.forecasts)

    return run


def test_an_hour_closes_on_time_and_a_late_or_corrected_analysis_revises_it_but_no_forecast(live):
    sampled = START + 100 * MINUTE
    first, forecasts = live(0 * HOUR, 3 * HOUR, cast())
    assert [(hour["state"], "hot_metal_s" in hour["missing"]) for hour in first] == [("graded", True)] * 3

    late, unchanged = live(3 * HOUR, 190 * MINUTE, sulphur(0.06, sampled, START + 185 * MINUTE))
    assert [hour["revised_at"] for hour in late] == [None, *[START + 185 * MINUTE] * 2]
    assert [hour["first_index"] for hour in late] == [hour["index"] for hour in first]
    assert (late[1]["index"] < first[1]["index"], late[1]["ages_s"]["hot_metal_s"]) == (True, 1200)
    assert unchanged == forecasts != []

    corrected, unchanged = live(190 * MINUTE, 200 * MINUTE, sulphur(0.016, sampled, START + 195 * MINUTE))
    assert (corrected[1]["index"] > first[1]["index"], corrected[1]["revised_at"]) == (True, START + 195 * MINUTE)
    assert unchanged == forecasts

    hours, later = live(200 * MINUTE, 4 * HOUR)
    issued, scored = (next(row for row in rows if row["target"] == "index") for rows in (forecasts, later))
    assert scored == issued | {"outcome": hours[3]["first_index"]}


def test_an_hour_that_was_incomplete_without_a_cast_is_graded_when_it_comes(live):
    first, _ = live(0 * HOUR, 2 * HOUR)
    late, _ = live(2 * HOUR, 130 * MINUTE, cast(known=START + 125 * MINUTE))
    assert [hour["state"] for hour in first + late] == ["incomplete"] * 2 + ["graded"] * 2
    assert [hour["first_index"] for hour in late] == [None] * 2


def test_an_analysis_that_is_withdrawn_leaves_the_hour_as_first_issued(live):
    first, _ = live(0 * HOUR, 2 * HOUR, cast())
    live(2 * HOUR, 130 * MINUTE, sulphur(0.06, START + HOUR, START + 125 * MINUTE))
    assert live(130 * MINUTE, 140 * MINUTE, sulphur(0, START + HOUR, START + 135 * MINUTE))[0] == first


@settings(max_examples=15)
@given(cuts=st.sets(st.integers(1, 599), max_size=12))
def test_what_is_stored_does_not_depend_on_batches_or_restarts(status_file, cuts):
    service = StatusStep({"a": StatusModel.from_file(status_file)})
    lab = Simulator(3).records("a", START, START + 10 * HOUR)

    def stored(minutes):
        state = StatusState()
        last = {}
        start = START
        for end in (START + minute * MINUTE for minute in [*minutes, 600]):
            batch = [*readings(start, end), *(r for r in lab if start < r.known_at <= end), *ticks("a", end)]
            state, results = service.step(StatusState.model_validate_json(state.model_dump_json()), batch)
            last |= {r.time: r for r in results if isinstance(r, HourStatus)}
            last |= {(r.issued_at, r.target): r for r in results if isinstance(r, Forecast)}
            start = end
        return last

    whole = stored([])
    assert any(getattr(result, "revised_at", None) for result in whole.values())
    assert stored(sorted(cuts)) == whole

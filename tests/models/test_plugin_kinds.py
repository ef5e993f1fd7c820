"""A model kind from another package, found by its entry point. `tests/test_install.py` installs the same one by pip."""

import random
import sys
from dataclasses import replace
from datetime import timedelta

import pytest

from models.rig import Campaign
from support import DAY, HOUR, MINUTE, START, alter_tag, observed_rows
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.cli.model_text import health_lines
from tuyere.messages.results import OutputValue, Takeover
from tuyere.messages.schemas import Record, ticks
from tuyere.models.kind import ModelSource, Output, TrainingData
from tuyere.models.modelfile import FittedModel, ModelFile
from tuyere.models.simple import SimpleKind, SimpleState
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.simulation import Episode, Simulator
from tuyere.streams.state import load_state

HANG = START + 8 * DAY + 6 * HOUR


def fit(kind, table):
    return kind.fit(TrainingData(table, Plant(), Furnace(), [], "default", None, 0, lambda _: None)).file


def outputs_of(furnace, **query):
    return furnace.get("/outputs/resistance", **query)


def test_it_is_trained_by_itself_run_from_the_log_compared_and_served(stores, example_kind):
    with Campaign(stores, [Episode("hanging", HANG)], step=5 * MINUTE) as furnace:
        assert [kind["name"] for kind in furnace.client.get("/api/v1/kinds").json()][3:] == ["resistance"]
        furnace.run(8 * DAY, backfill=True)
        furnace.roll_up()
        assert furnace.plan() == [("monitor", "first"), ("resistance", "first")]
        furnace.post(f"/jobs/{furnace.get('/jobs')['items'][1]['id']}/cancel")
        first = furnace.run_jobs()["model_id"]
        furnace.run(DAY)

        served = outputs_of(furnace)
        excess = {step["time"]: step["mean"] for step in served["series"]["excess_drop"]}
        assert (served["step_s"], len(excess), served["last"]["model_id"]) == (300, 288, first)
        assert HANG.isoformat() < max(excess, key=excess.get) < (HANG + 2 * HOUR).isoformat()
        coarse = outputs_of(furnace, points=25)["series"]["excess_drop"]
        assert (len(coarse), max(step["high"] for step in coarse)) == (24, max(excess.values()))
        assert coarse[0]["mean"] == pytest.approx(sum(list(excess.values())[:12]) / 12)

        second = furnace.train("resistance", start=(START + 4 * DAY).isoformat(), end=(START + 8 * DAY).isoformat())
        figures = second["comparison"]["figures"]
        live_error = (sum(value**2 for value in excess.values()) / len(excess)) ** 0.5
        assert figures["active"]["Error (kPa, RMS)"] == pytest.approx(live_error)
        assert figures["candidate"]["Error (kPa, RMS)"] != figures["active"]["Error (kPa, RMS)"]

        furnace.post(f"/versions/{second['id']}/activate")
        furnace.run(HOUR)
        assert [(each["kind"], each["number"]) for each in furnace.get("/takeovers")] == [("resistance", 2)]
        assert furnace.get("/models")["kinds"]["resistance"]["judging"] == second["id"]
        assert furnace.post("/rollback", {"kind": "resistance"})["id"] == first


def test_a_lasting_shift_of_an_output_calls_for_a_successor(folder_stores, example_kind):
    with Campaign(folder_stores) as furnace:
        furnace.run(2 * DAY, backfill=True)
        furnace.post(f"/versions/{furnace.train('resistance')['id']}/activate")
        furnace.change = lambda rows: rows.assign(blast_pressure=rows.blast_pressure + 40)
        furnace.run(8 * DAY)
        [concern] = furnace.get("/models")["kinds"]["resistance"]["health"]["concerns"]
        assert (concern["reason"], concern["signals"]) == ("drift", ["deviation"])


def test_a_furnace_without_its_tags_is_told_so_and_gets_no_job(folder_stores, example_kind):
    with Campaign(folder_stores, step=HOUR, tags=["blast_volume", "top_co"]) as furnace:
        furnace.run(8 * DAY, backfill=True)
        furnace.roll_up()
        assert furnace.plan() == [("monitor", "first")]
        assert "needs blast_pressure, top_pressure" in furnace.post("/jobs", {"kind": "resistance"}, 409)["detail"]


def test_its_error_stops_no_other_kind_and_its_models_outlive_its_package(folder_stores, example_kind, monkeypatch):
    with Campaign(folder_stores) as furnace:
        furnace.run(2 * DAY, backfill=True)
        model = furnace.train("resistance")["id"]
        furnace.post(f"/versions/{model}/activate")
        furnace.post(f"/versions/{furnace.train(method='linear')['id']}/activate")
        monkeypatch.setattr(type(example_kind), "score", lambda *_: {"surprise": 1})
        with pytest.raises(ValueError, match="returned surprise"):
            furnace.run(HOUR)
        found = furnace.get()
        assert [entry["consumer"] for entry in found["set_aside"]] == ["resistance"]
        assert found["monitor"]["last_verdict"]["time"].startswith("2024-03-03T01:00")

    monkeypatch.undo()
    installed_kinds.cache_clear()
    with Campaign(folder_stores) as furnace:
        assert list(furnace.get("/models")["kinds"]) == ["monitor", "status", "hearth"]
        overview = furnace.client.get("/api/v1/overview").json()
        assert "resistance" not in [service["name"] for service in overview["services"]]
        assert overview["furnaces"][0]["set_aside"] == []
        assert furnace.get(f"/versions/{model}")["standing"] == "active"
        assert (
            "no model kind 'resistance' is installed" in furnace.post(f"/versions/{model}/compare", None, 422)["detail"]
        )


def test_a_mistake_in_training_fails_only_its_job_and_is_named(folder_stores, example_kind, pca_file, monkeypatch):
    def unsealed(kind, data):
        file = SimpleKind.fit(kind, data).file
        return FittedModel(ModelFile(file.manifest.model_copy(update={"sha256": ""}), file.arrays), [])

    mistakes = [
        ("learn", lambda *_: 1 / 0, "ZeroDivisionError"),
        ("learn", lambda *_: None, "`learn` must return a dict of arrays by name, not NoneType"),
        ("learn", lambda *_: {"trees": object()}, "'trees' is not one"),
        ("score", lambda *_: 1.0, "the result of `score` must be a dict"),
        ("score", lambda *_: {"deviation": None}, "deviation: Input should be a valid number"),
        ("score", lambda *given: given[-1].update(recent=[1, 2]) or {}, "`memory` must be a dict of single numbers"),
        ("fit", lambda *_: FittedModel(pca_file, []), "returned a monitor model"),
        ("fit", unsealed, "`fit` returned a file that cannot be opened"),
    ]
    with Campaign(folder_stores) as furnace:
        furnace.run(DAY, backfill=True)
        for method, code, said in mistakes:
            with monkeypatch.context() as patched:
                patched.setattr(type(example_kind), method, code)
                furnace.post("/jobs", {"kind": "resistance"})
                job = furnace.run_jobs()
            assert (job["state"], said in job["problem"]) == ("failed", True), job["problem"]
        assert furnace.get("/versions")["items"] == []

        furnace.post("/jobs", {"kind": "resistance"})
        monkeypatch.delitem(installed_kinds(), "resistance")
        assert "the trainer cannot load the model kind 'resistance'" in furnace.run_jobs()["problem"]


def test_a_bug_in_its_code_is_named_with_its_file_and_line(folder_stores, example_kind, monkeypatch):
    monkeypatch.setattr(example_kind, "required_tags", ("blast_volume", "blast_pressure"))
    with Campaign(folder_stores) as furnace:
        furnace.run(2 * DAY, backfill=True)
        furnace.post("/jobs", {"kind": "resistance"})
        assert "KeyError: 'top_pressure', at tuyere_resistance.py line " in furnace.run_jobs()["problem"]


def test_a_failed_comparison_keeps_the_candidate_and_a_failed_assessment_hides_no_other_kind(
    folder_stores, example_kind, monkeypatch
):
    monkeypatch.setattr(type(example_kind), "summarize", lambda _, values: values["misspelt"])
    monkeypatch.setattr(type(example_kind), "assess", lambda *_: 1 / 0)
    with Campaign(folder_stores) as furnace:
        furnace.run(2 * DAY, backfill=True)
        furnace.post("/jobs", {"kind": "resistance", "end": (START + DAY).isoformat()})
        job = furnace.run_jobs()
        assert "not been compared" in job["problem"]
        assert "KeyError: 'misspelt'" in job["problem"]
        furnace.post(f"/versions/{job['model_id']}/activate")

        problems = {name: each["problem"] for name, each in furnace.get("/models")["kinds"].items()}
        assert problems.pop("resistance") == "ZeroDivisionError: division by zero"
        assert problems == {"monitor": None, "status": None, "hearth": None}
        with furnace.database.connect() as connection:
            first, *_, last = health_lines(connection, installed_kinds(), furnace.entry)
        assert (first.startswith("monitor: no model"), "ZeroDivisionError" in last) == (True, True)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import no_such_library", "No module named"),
        ("class Kind: ...", "subclass of ModelKind"),
        ("class Kind(Base): name = 'monitor'", "name must be unused"),
        ("class Kind(Base): name = 'My model'", "name must be unused"),
        ("class Kind(Base): training_step = timedelta(seconds=90)", "whole minutes"),
        ("class Kind(Base): outputs = Base.outputs * 2", "names must differ"),
        ("class Kind(Base): required_tags = ('top_co')", 'write ("top_co",) with the comma'),
        ("class Kind(Base): description = None", "description: Input should be a valid string"),
        ("class Kind(Base): outputs = (replace(Base.outputs[0], unit=None),)", "outputs.0.unit"),
        ("class Kind(Base): policy = replace(Base.policy, min_first_data=7)", "policy.min_first_data"),
        ("class Kind(Base): methods = ('gradient_boosted_trees',)", "methods.0"),
        ("from tuyere.status.app import StatusKind\nclass Kind(StatusKind): name = 'mine'", "service must have"),
    ],
)
def test_a_kind_that_cannot_be_used_is_left_out_with_the_reason(add_entry_point, tmp_path, capsys, source, said):
    imports = "from dataclasses import replace\nfrom datetime import timedelta\n"
    imports += "from tuyere_resistance import ResistanceKind as Base\n"
    (tmp_path / "faulty.py").write_text(imports + source)
    sys.modules.pop("faulty", None)
    add_entry_point("faulty:Kind")
    assert list(installed_kinds()) == ["monitor", "status", "hearth"]
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(3))
def test_results_do_not_depend_on_batching_or_restarts_and_skip_a_stoppage(example_kind, seed):
    rows = Simulator(seed).readings(START, START + 2 * DAY, MINUTE)[list(example_kind.required_tags)]
    model = example_kind.open(fit(example_kind, rows[: START + DAY]))
    stop = START + 30 * HOUR
    for tag in rows:
        rows = alter_tag(rows, tag, stop, stop + HOUR, lambda values: values / 100)
    service = example_kind.service(ModelSource({"bf1": model}, None, None))
    messages = [
        message
        for readings in observed_rows(rows[START + DAY :], Plant(), "bf1")
        for message in (readings, *ticks("bf1", readings.time))
    ]
    expected = service.step(SimpleState(), messages)[1]

    state = SimpleState()
    results = []
    cuts = sorted(random.Random(seed).sample(range(1, len(messages)), 40))
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        state, more = service.step(load_state(SimpleState, state.model_dump_json()), messages[start:end])
        results += more
    assert results == expected
    times = {result.time for result in results}
    assert {stop - 5 * MINUTE, stop + 70 * MINUTE} <= times
    assert not any(stop + 5 * MINUTE < time < stop + HOUR for time in times)


class SiliconKind(SimpleKind):
    name = "silicon"
    title = "Silicon"
    required_tags = ("top_co", "hot_metal_si")
    training_step = HOUR
    outputs = (Output("silicon", "Silicon"), Output("steps", "Steps"), Output("nothing", "Nothing"))

    def learn(self, steps):
        return {"mean": steps.mean().to_numpy()}

    def score(self, parameters, values, memory):
        memory["steps"] = memory.get("steps", 0) + 1
        memory["unsavable"] = float("nan")
        return {"silicon": values["hot_metal_si"], "steps": memory["steps"], "nothing": float("nan")}


def test_an_analysis_holds_until_it_is_too_old_and_a_new_model_starts_with_an_empty_memory():
    kind = SiliconKind()
    rows = Simulator(0).readings(START, START + 6 * DAY, HOUR)[["top_co"]]
    file = fit(kind, rows.assign(hot_metal_si=0.4))
    models = {"bf1": kind.open(file)}
    service = kind.service(ModelSource(models, None, None))
    state = SimpleState()

    def run(start_h, end_h, *records):
        readings = observed_rows(rows[start_h:end_h], Plant(), "bf1")
        return service.step(state, [*records, *readings, *ticks("bf1", START + end_h * HOUR)])[1]

    analysis = Record(type="lab", furnace="bf1", time=START + 90 * MINUTE, values={"hot_metal_si": 0.5})
    older = analysis.model_copy(update={"time": START, "available_at": START + 3 * HOUR, "values": {"hot_metal_si": 1}})
    first = OutputValue("bf1", "silicon", START + 2 * HOUR, "silicon", 0.5, file.manifest.id)
    assert run(0, 3, analysis, older)[::2] == [first, replace(first, time=START + 3 * HOUR)]
    load_state(SimpleState, state.model_dump_json())

    successor = ModelFile.seal(file.manifest.model_copy(update={"seed": 1}), file.arrays)
    models["bf1"] = kind.open(successor)
    takeover, *values = run(3, 48)
    assert takeover == Takeover("bf1", START + 3 * HOUR, "silicon", successor.manifest.id, file.manifest.id)
    assert values[1].value == 1
    assert timedelta(0) <= analysis.time + LAB_AGE_LIMIT - values[-1].time < HOUR

    newer = analysis.model_copy(update={"time": START + 48.5 * HOUR, "id": "a"})
    other = newer.model_copy(update={"id": "b", "values": {"hot_metal_s": 0.03}})
    assert run(48, 50, newer, other)[-2].value == 0.5
    assert run(50, 52, newer.model_copy(update={"values": {}, "available_at": START + 50.5 * HOUR})) == []

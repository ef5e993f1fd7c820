"""From an empty installation to a rollback, with each job in a process of its own."""

from datetime import datetime
from itertools import groupby, pairwise

from models.rig import Campaign
from support import DAY, HOUR, START, eventually, rows_of, stored_verdicts
from tuyere.bootstrap.job import job_command
from tuyere.bootstrap.kinds import installed_kinds
from tuyere.simulation import Episode
from tuyere.storage.schema import results as result_tables
from tuyere.storage.schema.results import hours
from tuyere.trainer.job_runner import JobRunner

LIVE = START + 31 * DAY
CHANGE = LIVE + DAY
HANGS = CHANGE + 3 * DAY + 5 * HOUR, CHANGE + 8 * DAY + 5 * HOUR


def test_a_campaign(mode, stores, tmp_path):
    with (
        Campaign(stores, [Episode("hanging", time) for time in HANGS]) as furnace,
        JobRunner(
            stores.database, installed_kinds(), job_command(tmp_path / "data" if mode == "embedded" else None)
        ) as runner,
    ):

        def work():
            eventually(lambda: runner.run_once() or {job["state"] for job in jobs()} <= {"done", "failed"}, 600)
            assert [job["problem"] for job in jobs() if job["problem"]] == []

        def jobs():
            return furnace.get("/jobs")["items"]

        models = furnace.get("/models")
        assert (models["stored_h"], models["monitor"]["needed_h"], models["status"]["needed_h"]) == (0, 168, 720)
        furnace.run(LIVE - START, backfill=True)
        assert (furnace.get("/models")["loading"], furnace.plan()) == (True, [])
        furnace.roll_up()
        assert furnace.plan() == [("monitor", "first"), ("status", "first"), ("hearth", "first")]
        work()
        first, index = (furnace.get("/models")[kind]["active"] for kind in ("monitor", "status"))
        assert (first["number"], first["created_by"], index["number"]) == (1, "(trainer)", 1)

        furnace.run(DAY)
        furnace.change = lambda rows: rows.assign(top_co=rows.top_co + 2.5, top_co2=rows.top_co2 - 2.5)
        furnace.run(4 * DAY)
        furnace.roll_up()
        assert furnace.plan() == []
        furnace.run(5 * DAY)
        furnace.roll_up()
        for alarm in furnace.get("/alarms")["items"]:
            furnace.give_verdict(alarm, real=alarm["condition"] == "hanging")
        [concern] = furnace.get("/models")["monitor"]["health"]["concerns"]
        assert (concern["reason"], concern["signals"]) == ("drift", ["gas_utilisation"])
        assert furnace.plan() == [("monitor", "drift")]
        work()
        assert furnace.plan() == []

        assert furnace.get()["monitor"]["model"]["id"] == first["id"]
        candidate = furnace.get(f"/versions/{furnace.get()['monitor']['candidate']}")
        assert (candidate["standing"], candidate["reason"]) == ("candidate", "drift")
        assert datetime.fromisoformat(candidate["trained_from"]) > CHANGE
        [fault] = candidate["quality"]["faults"]
        assert datetime.fromisoformat(fault["start"]) < HANGS[0] < datetime.fromisoformat(fault["end"])
        comparison = candidate["comparison"]
        assert (comparison["active_id"], comparison["start"]) == (first["id"], candidate["trained_to"])
        trials = comparison["monitor"]
        assert (len(trials["faults"]), trials["candidate"]["caught"], trials["active"]["caught"]) == (1, 1, 1)

        furnace.post("/jobs", {"kind": "status"})
        work()
        refitted = furnace.get(f"/versions/{jobs()[0]['model_id']}")
        assert refitted["comparison"]["status"]["shift"]["mean"] > 0  # the worse gas has become more usual

        alarms = len(furnace.get("/alarms")["items"])
        for version in candidate, refitted:
            furnace.post(f"/versions/{version['id']}/activate", {"note": "new burden"})
        furnace.run(DAY)
        health = furnace.get("/models")["monitor"]["health"]
        assert (health["concerns"], abs(health["drift"][0]["levels"][-1]) < 1) == ([], True)
        for kind in "monitor", "status":
            furnace.post("/rollback", {"kind": kind})
        furnace.run(DAY)

        assert len(furnace.get("/alarms")["items"]) == alarms
        activations = [each for each in furnace.get("/activations")["items"][::-1] if each["kind"] == "monitor"]
        made = [(each["number"], each["by"], each["is_rollback"]) for each in activations]
        assert made == [(1, "(trainer)", False), (2, "engineer", False), (1, "engineer", True)]
        takeovers = furnace.get("/takeovers")
        for rows, kind, step, old, new, state in (
            (stored_verdicts(stores.database), "monitor", furnace.step, first, candidate, "normal"),
            (rows_of(stores.database, hours), "status", HOUR, index, refitted, "graded"),
        ):
            assert (rows[0]["time"], rows[-1]["time"]) == (LIVE + step, furnace.clock)
            assert {later["time"] - earlier["time"] for earlier, later in pairwise(rows)} == {step}
            assert {row["state"] for row in rows if row["time"] > furnace.clock - 2 * DAY} == {state}
            spells = {list(own)[-1]["time"]: model for model, own in groupby(rows, lambda row: row["model_id"])}
            assert list(spells.values()) == [old["id"], new["id"], old["id"]]
            assert list(spells)[:2] == [
                datetime.fromisoformat(each["time"]) for each in takeovers if each["kind"] == kind
            ]
        forecasts = [row for row in rows_of(stores.database, result_tables.forecasts) if row["target"] == "index"]
        assert [row["issued_at"] for row in forecasts[-60:]] == [furnace.clock - n * HOUR for n in range(60)][::-1]
        assert all(row["outcome"] is not None for row in forecasts[-48:-3])

"""The demo, as a process. It runs in real time, so it has a file of its own that runs beside the others."""

from itertools import pairwise

from support import SECOND, eventually, fetch, rows_of, running_server, stored_verdicts
from tuyere.bootstrap.data_folder import open_folder
from tuyere.storage.schema.models import activations
from tuyere.storage.schema.results import alarms


def test_the_demo_goes_live_survives_a_kill_and_shows_its_hang(tmp_path):
    def monitor(address):
        return fetch(f"{address}/api/v1/furnaces/demo")["monitor"]

    with running_server("demo", cwd=tmp_path) as (_, address):
        assert fetch(f"{address}/healthz")
        furnace = fetch(f"{address}/api/v1/furnaces/demo")
        assert (furnace["source"], furnace["status"]["state"]) == ("simulated", "graded")
    with running_server("demo", cwd=tmp_path) as (_, address):
        eventually(lambda: "hanging" in str(monitor(address)["open_alarm"]), 300)
        [feed] = fetch(f"{address}/api/v1/furnaces/demo")["data"]["feeds"]
        assert feed["state"] == "arriving"

    with open_folder(tmp_path / "tuyere-demo") as stores:
        times = [verdict["time"] for verdict in stored_verdicts(stores.database)]
        assert {later - earlier for earlier, later in pairwise(times)} == {10 * SECOND}
        assert len(rows_of(stores.database, activations)) == 2
        assert rows_of(stores.database, alarms)[-1]["diagnosis"].condition == "hanging"

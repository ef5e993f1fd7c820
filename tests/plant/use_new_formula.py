"""Run by `test_formulas`, in a process where `plant/formulas.py` has gained `hydrogen_share`. Prints what it gives."""

import json
from pathlib import Path

from fastapi.testclient import TestClient

from api.conftest import Site
from support import DAY, HOUR, START
from tuyere.bootstrap.data_folder import open_folder
from tuyere.messages.blocks import stack
from tuyere.messages.schemas import Readings
from tuyere.plant.config import Furnace, Plant
from tuyere.scoring.fitting import fit_status
from tuyere.simulation import Simulator
from tuyere.storage.history import archive
from tuyere.storage.maintenance import Maintenance

GAS = {"top_co": 24, "top_co2": 21, "top_h2": 5}


def ask_api(site):
    site.register()
    site.store(site.feed(tags=list(GAS), interval_s=60))
    readings = [Readings(furnace="bf1", time=site.at(second), values=GAS) for second in range(-7140, 1, 60)]
    with site.database.begin() as connection:
        archive.write(connection, site.series, list(stack(readings)), site.at(0))
    maintenance = Maintenance(site.database, site.series, 0)
    while maintenance.roll_up(site.at(9 * 86_400)):
        pass
    headers = {"Authorization": f"Bearer {site.token('read')}"}
    client = TestClient(site.app, base_url="http://localhost/api/v1/furnaces/bf1", headers=headers)
    means = set()
    for seconds in 3600, 300 * 86_400:  # from minutes, and from aggregates
        trend = client.get("/trend", params=site.span(-seconds, 86_400, tag="hydrogen_share")).json()
        means.add(round(trend["points"][0]["mean"], 6))
    return {"tags": client.get("/tags").json(), "means": list(means)}


def main():
    with open_folder(Path("data")) as stores:
        found = ask_api(Site(stores.database, stores.series))
    rows = Simulator(1).readings(START, START + 14 * DAY, HOUR)[[*GAS, "blast_volume"]]
    print(json.dumps(found | {"parameters": list(fit_status(rows, Plant(), Furnace()).index.parameters)}))

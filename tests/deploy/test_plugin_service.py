"""A model kind from another package, as a service of its own beside those of docker-compose.yml."""

import re
from datetime import UTC, datetime

from servers import fresh_names
from servers.deployment import Deployment
from support import DAY, HOUR, MINUTE, eventually, fetch
from tuyere.simulation import Simulator


def test_it_is_trained_and_then_scores_what_is_published(kafka, mysql, influx, example_kind):
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - 2 * HOUR
    rows = Simulator(3).readings(end - 2 * DAY, end, 5 * MINUTE)[list(example_kind.required_tags)]
    with Deployment(kafka.env | mysql.env | influx.env | fresh_names()) as deployment:
        rows[: end - DAY].to_csv(deployment.folder / "past.csv", index_label="time")
        rows[end - DAY + MINUTE :].to_csv(deployment.folder / "recent.csv", index_label="time")
        deployment.run("init")
        deployment.start("ingest")
        deployment.start("status", "service", "resistance")
        api = deployment.start("api").wait_ready()
        furnace = f"{api.url}/api/v1/furnaces/bf1"

        deployment.run("tuyere", "backfill", "past.csv")
        eventually(lambda: fetch(f"{furnace}/models")["stored_h"] >= 24, 120)
        model = re.search(r"^[0-9a-f]{16}$", deployment.run("tuyere", "models", "train", "resistance"), re.MULTILINE)[0]
        deployment.run("tuyere", "models", "activate", model)
        deployment.run("tuyere", "publish", "recent.csv")

        eventually(lambda: len(fetch(f"{furnace}/outputs/resistance")["series"].get("excess_drop", [])) > 280, 120)
        assert fetch(f"{furnace}/outputs/resistance")["last"]["model_id"] == model

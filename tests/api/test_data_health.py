"""Rejects, losses and old data, in the API and its metrics."""

from datetime import timedelta

from tuyere.api.metrics import FreshnessCollector
from tuyere.messages.results import Loss, Reject
from tuyere.storage.maintenance import Maintenance


def test_rejects_and_losses_are_listed_newest_first(site, client):
    site.store(*(Reject("readings", why, b"\xff" * 3, "partition 0, offset 7") for why in ("first", "second")))
    site.store(Loss("monitor", "readings", 2, 40, ["bf1"], "gone"), Loss("status", "records", 2, None, ["bf1"], "gone"))
    [reject] = client.get("/api/v1/rejects", params={"limit": 1}).json()["items"]
    assert (reject["reason"], reject["size"], reject["origin"]) == ("second", 3, "partition 0, offset 7")
    losses = client.get("/api/v1/losses").json()["items"]
    assert [(loss["consumer"], loss["messages"], loss["furnaces"]) for loss in losses] == [
        ("status", None, ["bf1"]),
        ("monitor", 40, ["bf1"]),
    ]


def test_the_metrics_use_the_clock_of_the_api(site):
    def scrape():
        families = FreshnessCollector(site.app.state.context).collect()
        samples = [sample for family in families for sample in family.samples]
        return {" ".join([each.name, *each.labels.values()]): each.value for each in samples if each.value}

    site.add_normal_furnace()
    assert scrape() == {}
    site.clock = 100
    site.set_aside("monitor")
    assert scrape() == {
        "tuyere_data_age_seconds bf1": 100,
        "tuyere_stale bf1 monitor": 1,
        "tuyere_stale bf1 status": 1,
        "tuyere_set_aside bf1 monitor": 1,
    }


def test_a_trend_of_expired_readings_comes_by_the_minute(site, get):
    site.add_normal_furnace()
    query = site.span(-600, 0, tag="blast_volume")
    before = get("/trend", query)
    maintenance = Maintenance(site.database, site.series, raw_days=1)
    later = site.at(0) + timedelta(days=3)
    while maintenance.roll_up(later) or maintenance.expire(later):
        pass
    after = get("/trend", query)
    assert (before["step_s"], after["step_s"], len(after["points"])) == (1, 60, 2)
    assert max(point["high"] for point in after["points"]) == max(point["high"] for point in before["points"])

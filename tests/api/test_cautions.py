"""Cautions, from the stored results to the API's responses."""

from dataclasses import replace

import pytest

from support import rewind, store_old_verdicts
from tuyere.api.metrics import FreshnessCollector
from tuyere.messages.results import Caution, CautionReason, Clue
from tuyere.monitor.app import MonitorKind
from tuyere.plant.states import CautionCause
from tuyere.storage.database import migrate
from tuyere.storage.maintenance import Maintenance

RESTLESS = CautionReason(CautionCause.RESTLESS, 1.4, [Clue("pressure_drop", 9.1, 3.2, "kPa")])


def caution(site, raised, ended=None):
    return Caution("bf1", site.at(raised), "m", 1.4, [RESTLESS], None if ended is None else site.at(ended))


def restless(site, seconds, statistic=1.0):
    return site.verdict(seconds, statistic, caution=True, caution_level=1.2, caution_cause=CautionCause.RESTLESS)


def gauges(site):
    families = FreshnessCollector(site.app.state.context).collect()
    return {each.name: each.value for family in families for each in family.samples if "caution" in each.name}


@pytest.fixture
def active_caution(site):
    site.register()
    site.activate("monitor")
    site.store(site.feed(), caution(site, -10), restless(site, -10), restless(site, 0))


@pytest.mark.usefixtures("active_caution")
def test_an_active_caution_says_why_and_is_no_alarm(site, client):
    overview = client.get("/api/v1/overview").json()
    monitor = overview["furnaces"][0]["monitor"]
    assert [monitor[name] for name in ("state", "alarm", "caution", "caution_level")] == ["normal", False, True, 1.2]
    assert monitor["last_verdict"]["caution_cause"] == "restless"
    [reason] = monitor["open_caution"]["reasons"]
    assert (reason["cause"], reason["level"], reason["evidence"][0]["actual"]) == ("restless", 1.4, 9.1)
    assert overview["alarms"] == client.get("/api/v1/alarms").json()["items"] == []
    assert gauges(site) == {"tuyere_caution": 1, "tuyere_caution_level": 1.2}


@pytest.mark.usefixtures("active_caution")
def test_a_caution_on_stale_data_is_not_current(site, get):
    site.clock = 600
    monitor = get()["monitor"]
    assert [monitor[name] for name in ("state", "caution", "caution_level")] == ["stale", False, None]
    assert monitor["open_caution"]["raised_at"] == site.iso(-10)
    assert gauges(site) == {"tuyere_caution": 0}


@pytest.mark.usefixtures("active_caution")
def test_a_caution_is_ended_if_the_monitor_loses_its_state(site, get):
    with site.database.connect() as connection:
        endings = MonitorKind().end_open_results(connection, "bf1", MonitorKind().last_result(connection, "bf1"))
    site.store(*endings)
    assert endings == [caution(site, -10, 0)]
    assert get()["monitor"]["open_caution"] is None


def test_cautions_are_listed_by_page_and_span(site, get):
    site.register()
    site.store(caution(site, -900, -800), caution(site, -500), caution(site, -500, -300), caution(site, -100))
    first = get("/cautions", {"limit": 2})
    rest = get("/cautions", {"limit": 2, "cursor": first["next"]})
    assert [each["ended_at"] for each in first["items"] + rest["items"]] == [None, site.iso(-300), site.iso(-800)]
    assert rest["next"] is None
    assert [each["raised_at"] for each in get("/cautions", site.span(-400, -200))["items"]] == [site.iso(-500)]


def test_history_and_reports_tell_caution_from_calm_and_from_not_known(site, get):
    rewind(site.database, "0009")
    store_old_verdicts(site.database, map(site.verdict, range(-1790, -1199, 10)))
    migrate(site.database)
    site.register()
    site.activate("monitor")
    assert get()["monitor"]["last_verdict"]["caution"] is None

    site.store(*(site.verdict(second, caution_level=0.3) for second in range(-1190, -299, 10)))
    site.store(caution(site, -290), *(restless(site, second) for second in range(-290, 0, 10)), restless(site, 0, 9))
    for _ in "before maintenance", "after":
        points = get("/verdicts", site.span(-1800, 0, points=4))["points"]
        assert [(each["caution_level"], each["caution_share"]) for each in points] == [
            (None, None),
            (0.3, 0),
            (1.2, 0.5),
        ]
        report = get("/report", site.span(-1800, 0))
        spent = {state: seconds for state, seconds in report["seconds_in_state"].items() if seconds}
        assert spent == {"normal": 1500, "caution": 290, "alarm": 10}
        assert (report["caution_unknown_s"], report["cautions"]) == (600, 1)
        Maintenance(site.database, site.series, 0).roll_up(site.at(0))


def test_a_sensor_notice_says_when_the_sensor_failed(site, get):
    site.register()
    site.store(replace(site.notice("top_co", -60), since=site.at(-900)))
    assert get("/sensor-notices")["items"][0]["since"] == get()["monitor"]["open_notices"][0]["since"] == site.iso(-900)

"""Requests that the API refuses, and the format of its errors."""

import subprocess
import sys

import pytest
from sqlalchemy import event

from tuyere.errors import OutageError
from tuyere.storage.history import query_limits

SPAN_ROUTES = [
    "verdicts",
    "contributions",
    "contributions/accumulated",
    "hours",
    "index",
    "report",
    "forecasts",
    "alarms",
    "sensor-notices",
    "trend",
]
BAD_SPANS = [
    ({"start": "2024-05-01T08:00:00"}, "start: write a time with its zone"),
    ({"end": "yesterday"}, "end: write a time with its zone"),
    ({"end": "2024-05-01T08:00:00 08:00"}, "+ is %2B"),
    ({"end": "nan"}, "end: "),
    ({"start": "0001-01-01T00:00:00+14:00"}, "from 1970 to 2199"),
    ({"end": "9999-12-31T23:59:59-12:00"}, "from 1970 to 2199"),
    ({"end": "1970-01-01T00:00:00Z"}, "is not after start"),
    ({"start": "2024-05-02T00:00:00Z", "end": "2024-05-01T00:00:00Z"}, "is not after start"),
]


def error_detail(response, status):
    assert response.status_code == status, response.text
    assert list(response.json()) == ["detail"]
    return response.json()["detail"]


@pytest.mark.parametrize("route", SPAN_ROUTES)
def test_bad_spans_are_refused_and_extreme_ones_answered(site, client, get, route):
    site.add_normal_furnace()
    for query, why in BAD_SPANS:
        response = client.get(f"/api/v1/furnaces/bf1/{route}", params={"tag": "blast_volume", **query})
        assert why in error_detail(response, 422)
    all_time = {"start": "1970-01-01T00:00:00Z", "end": "2199-12-31T23:59:59Z", "points": 2}
    for query in (all_time, site.span(0, 1e-6)):
        get(f"/{route}", {"tag": "blast_volume", **query})


@pytest.mark.parametrize(
    ("path", "status", "why"),
    [
        ("bf11", 404, "did you mean 'bf1'?"),
        ("高炉%00/hours", 404, "no furnace"),
        ("bf1/nothing", 404, "nothing at this address"),
        ("bf1/trend?tag=blast_volum", 404, "did you mean 'blast_volume'?"),
        ("bf1/trend?tag=%ff%00", 404, "has no tag"),
        ("bf1/trends?tag=blast_volume&tag=blast_volum", 404, "did you mean 'blast_volume'?"),
        ("bf1/trends", 422, "tag"),
        ("bf1/targets", 422, "target"),
        ("bf1/targets?target=index&target=silicon", 422, "hot_metal_si"),
        (f"bf1/trends?{'tag=blast_volume&' * 17}", 422, "at most 16"),
        ("bf1/trend", 422, "tag: "),
        (f"bf1/trend?tag={'x' * 129}", 422, "at most 128"),
        ("bf1/forecasts?target=silicon", 422, "hot_metal_si"),
        ("bf1/verdicts?points=1", 422, "points: "),
        ("bf1/verdicts?points=2001", 422, "2000"),
        ("bf1/alarms?limit=99999999999999999999", 422, "1000"),
    ],
)
def test_other_mistakes_are_named(site, client, path, status, why):
    site.add_normal_furnace()
    assert why in error_detail(client.get(f"/api/v1/furnaces/{path}"), status)


@pytest.mark.parametrize(
    ("limit", "held", "route"),
    [
        ("MAX_VERDICTS", 360, "verdicts"),
        ("MAX_VERDICTS", 360, "contributions"),
        ("MAX_SUMMED", 360, "contributions/accumulated"),
        ("MAX_HOURS", 2, "hours"),
        ("MAX_FORECASTS", 1, "forecasts"),
        ("MAX_READINGS", 3600, "trend?tag=blast_volume"),
    ],
)
def test_a_span_that_holds_too_much_is_refused(site, client, monkeypatch, limit, held, route):
    site.add_normal_furnace()
    monkeypatch.setattr(query_limits, limit, held)
    assert client.get(f"/api/v1/furnaces/bf1/{route}").status_code == 200
    monkeypatch.setattr(query_limits, limit, held - 1)
    assert "choose a shorter" in error_detail(client.get(f"/api/v1/furnaces/bf1/{route}"), 422)


def test_a_database_outage_is_not_healthy(site, client):
    @event.listens_for(site.database, "before_cursor_execute")
    def fail(*_):
        raise OutageError("disk I/O error")

    for path in ("/healthz", "/api/v1/furnaces"):
        assert "not answering" in error_detail(client.get(path), 503)


def test_nothing_is_shared_with_other_sites_or_cached(client):
    assert client.get("/").headers["Content-Security-Policy"].startswith("default-src 'self';")
    headers = client.get("/api/v1/furnaces", headers={"Origin": "http://plant.example"}).headers
    assert "Access-Control-Allow-Origin" not in headers
    assert headers["Cache-Control"] == "no-store"


def test_the_api_documents_one_error_format(client):
    schema = client.get("/api/v1/openapi.json").json()
    assert "HTTPValidationError" not in schema["components"]["schemas"]
    error_detail(client.post("/api/v1/furnaces"), 405)


def test_the_api_imports_nothing_heavy():
    code = "import sys, tuyere.api.app; print(*{'torch', 'sklearn', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""

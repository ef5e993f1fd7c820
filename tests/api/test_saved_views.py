"""Saving, sharing and changing the Analysis page's views."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tuyere.storage import saved_views

VIEWS = "/api/v1/furnaces/bf1/views"


@pytest.fixture(autouse=True)
def furnace(site):
    site.register()


def save(client, name, **more):
    return client.post(VIEWS, json={"name": name, "query": "grade=GOOD"} | more)


def listed(client):
    return [(view["name"], view["may_change"]) for view in client.get(VIEWS).json()]


def test_who_sees_and_changes_a_view(site, client_as):
    viewer, operator, engineer, admin = map(client_as, ["viewer", "operator", "engineer", "admin"])
    display = client_as(None, headers={"Authorization": f"Bearer {site.token('read', name='operator')}"})
    assert save(viewer, "mine", shared=True).status_code == 403
    own = f"{VIEWS}/{save(viewer, 'mine').json()['id']}"
    private = f"{VIEWS}/{save(operator, 'Private').json()['id']}"
    shared = f"{VIEWS}/{save(operator, ' 炉况  good ', shared=True).json()['id']}"

    assert listed(viewer) == [("mine", True), ("炉况 good", False)]
    assert listed(display) == listed(engineer) == [("炉况 good", False)]
    assert listed(admin) == [("炉况 good", True)]
    assert viewer.patch(own, json={"shared": True}).status_code == 403
    for client, url, status in (engineer, shared, 403), (display, shared, 403), (admin, private, 404):
        assert [client.patch(url, json={"name": "x"}).status_code, client.delete(url).status_code] == [status] * 2
    site.register("bf2")
    assert operator.delete(shared.replace("bf1", "bf2")).status_code == 404

    changed = admin.patch(shared, json={"query": "grade=POOR"}).json()
    assert (changed["name"], changed["owner"], changed["query"]) == ("炉况 good", "operator", "grade=POOR")
    assert [admin.delete(shared).status_code, viewer.delete(own).status_code] == [204, 204]
    assert listed(operator) == [("Private", True)]
    # An address that names the deleted view must not come to name another.
    assert save(operator, "Next").json()["id"] > changed["id"]
    trail = [(each["who"], each["action"], each["detail"]) for each in admin.get("/api/v1/audit").json()["items"]]
    assert [entry for entry in trail if entry[1].startswith("view")] == [
        ("admin", "view_deleted", "grade=POOR"),
        ("admin", "view_changed", "grade=POOR"),
        ("operator", "view_shared", "grade=GOOD"),
    ]


def test_names_sizes_and_numbers_are_limited_and_a_repeated_save_counts_once(client, client_as, monkeypatch):
    monkeypatch.setattr(saved_views, "MAX_OWN", 3)
    monkeypatch.setattr(saved_views, "MAX_SHARED", 1)
    first = save(client, "A", shared=True).json()
    assert save(client, "A", shared=True).json() == first
    for response, status, text in [
        (save(client, "a"), 409, "already has a view 'a'"),
        (save(client, " "), 422, "from 1 to 80 characters"),
        (save(client, "x" * 81), 422, "from 1 to 80 characters"),
        (save(client, "B", query="x" * 8001), 422, "over 8,000 characters"),
        (save(client_as("operator"), "B", shared=True), 409, "keep this one private"),
    ]:
        assert (response.status_code, text in response.json()["detail"]) == (status, True), response.text
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(lambda name: save(client, name).status_code, "BCDE")) == [201, 201, 409, 409]
    assert client.patch(f"{VIEWS}/{first['id']}", json={"name": "a"}).json()["name"] == "a"

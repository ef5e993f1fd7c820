"""Versions, activations, and files in and out."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from support import DAY, HOUR, START, register_furnace, rows_of
from tuyere.api.models.routes import MAX_UPLOAD_BYTES
from tuyere.models.modelfile import ModelFile
from tuyere.storage import furnaces
from tuyere.storage.models import promotion
from tuyere.storage.models.requests import Reason
from tuyere.storage.models.versions import add as add_version
from tuyere.storage.schema.models import models, versions


def active(furnace):
    return furnace.get("/models")["monitor"]["active"]["id"]


def send(furnace, content, status=202):
    return furnace.request("POST", "/imports", status, content=content).json()


def test_a_file_comes_in_as_a_candidate_and_goes_out_unchanged(furnace, adaptive_file):
    first = active(furnace)
    content = adaptive_file.to_bytes()
    send(furnace, content)
    assert furnace.run_jobs()["model_id"] == adaptive_file.manifest.id
    version = furnace.get(f"/versions/{adaptive_file.manifest.id}")
    assert (version["standing"], version["reason"], version["quality"], active(furnace)) == (
        "candidate",
        "imported",
        None,
        first,
    )
    assert version["comparison"]["active_id"] == first
    assert furnace.request("GET", f"/versions/{version['id']}/file").content == content

    send(furnace, content)
    assert furnace.run_jobs()["problem"] == "the furnace already has this model, as version 2"
    assert [each["number"] for each in furnace.get("/versions")["items"]] == [2, 1]


def test_a_model_that_does_not_suit_the_furnace_says_so_before_and_after_its_activation(furnace, adaptive_file):
    assert furnace.get("/models")["monitor"]["mismatch"] is None
    send(furnace, adaptive_file.to_bytes())
    version = furnace.get(f"/versions/{furnace.run_jobs()['model_id']}")
    lacking = set(version["tags"]) - {tag["name"] for tag in furnace.get("/tags") if tag["stored"]}
    assert set(version["mismatch"]["missing_tags"]) == lacking != set()
    assert version["mismatch"]["usual_step_s"] == 600
    furnace.post(f"/versions/{version['id']}/activate")
    assert furnace.get("/models")["monitor"]["mismatch"] == version["mismatch"]


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"step_s": 60_000}, {"usual_step_s": 600}),
        ({"step_s": 1200}, None),
        ({"units": {"top_pressure": "bar"}}, {"other_units": ["top_pressure"]}),
        ({"formulas": {"total": "top_co + top_co2"}}, {"other_formulas": ["total"]}),
    ],
)
def test_a_step_or_a_unit_far_from_the_furnaces_is_a_mismatch(furnace, change, found):
    own = ModelFile.from_bytes(furnace.request("GET", f"/versions/{active(furnace)}/file").content, "it")
    with furnace.database.begin() as connection:
        promotion.install(connection, "bf1", ModelFile.from_bytes(resealed(own, change), "it"), datetime.now(UTC))
    nothing = {"missing_tags": [], "other_units": [], "other_formulas": [], "usual_step_s": None}
    assert furnace.get("/models")["monitor"]["mismatch"] == (found and nothing | found)


def test_only_the_part_of_a_span_that_is_in_the_period_counts_as_left_out(furnace):
    def span(first, last):
        return {"start": f"{START + first * DAY:%FT%TZ}", "end": f"{START + last * DAY:%FT%TZ}"}

    version = furnace.train(**span(1, 9), excluded=[span(0, 2), span(10, 11)])
    assert version["left_out"] == [span(1, 2)]


def test_a_candidate_waits_until_it_is_decided_on_or_superseded(furnace):
    own = ModelFile.from_bytes(furnace.request("GET", f"/versions/{active(furnace)}/file").content, "it")

    def add(seed, reason):
        model = ModelFile.from_bytes(resealed(own, {"seed": seed}), "it")
        with furnace.database.begin() as connection:
            return add_version(connection, "bf1", model, datetime.now(UTC), "engineer", reason).model_id

    def waiting_after(path, body=None):
        furnace.post(path, body)
        return furnace.get()["monitor"]["candidate"]

    asked, automatic, imported = add(1, Reason.ASKED), add(2, Reason.DRIFT), add(3, Reason.IMPORTED)
    assert waiting_after(f"/versions/{imported}/activate") == automatic
    assert waiting_after("/rollback", {"kind": "monitor"}) == automatic
    assert waiting_after(f"/versions/{add(4, Reason.AGE)}/activate") == asked
    assert waiting_after(f"/versions/{asked}/dismiss") is None


def resealed(file, manifest=(), **arrays):
    return ModelFile.seal(file.manifest.model_copy(update=dict(manifest)), {**file.arrays, **arrays}).to_bytes()


def bomb():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", bytes(MAX_UPLOAD_BYTES + 1))
    return buffer.getvalue()


def test_a_truncated_altered_or_oversized_model_is_refused_and_the_active_one_stays(
    furnace, adaptive_file, status_file
):
    first = active(furnace)
    good = adaptive_file.to_bytes()
    unsealed = replace(adaptive_file, arrays={**adaptive_file.arrays, "linear": adaptive_file.arrays["linear"] * 2})
    for content, status, said in (
        (good[: len(good) // 2], 422, "damaged"),
        (b"", 422, "damaged"),
        (good[:9000] + bytes([good[9000] ^ 1]) + good[9001:], 422, "damaged"),
        (unsealed.to_bytes(), 422, "do not match its hash"),
        (bytes(MAX_UPLOAD_BYTES + 1), 413, "over 25,165,824 bytes"),
        (bomb(), 422, "over 24 MB"),
    ):
        assert said in send(furnace, content, status)["detail"]

    for content, said in (
        (resealed(adaptive_file, linear=np.zeros((2, 2))), "does not work"),
        (resealed(adaptive_file, {"step_s": 0.001}), "does not work"),
        (resealed(adaptive_file, {"method": "magic"}), "unknown method"),
        (resealed(status_file, {"settings": {}}), "cannot be read"),
        (ModelFile.seal(status_file.manifest, {"a": np.zeros(1)}).to_bytes(), "does not work"),
    ):
        model_id = send(furnace, content)["model_id"]
        furnace.post(f"/versions/{model_id}/activate", status=404)
        job = furnace.run_jobs()
        assert (job["state"], said in job["problem"]) == ("failed", True), job["problem"]

    furnace.run(HOUR)
    assert [row["id"] for row in rows_of(furnace.database, models)] == [first]
    assert furnace.get()["monitor"]["last_verdict"]["model_id"] == first


def test_rollbacks_walk_back_through_the_activations_and_each_is_on_record(furnace):
    first = active(furnace)
    second, third = (furnace.train(seed=seed)["id"] for seed in (1, 2))
    for model in second, third, third:
        furnace.post(f"/versions/{model}/activate", {"note": f"<b>{model}</b>"})
    assert furnace.get("/models")["monitor"]["fallback"]["id"] == second
    assert [furnace.post("/rollback", {"kind": "monitor"})["id"] for _ in range(2)] == [second, first]
    assert "had no monitor model before" in furnace.post("/rollback", {"kind": "monitor"}, 409)["detail"]
    assert [each["standing"] for each in furnace.get("/versions")["items"]] == ["retired", "retired", "active"]
    made = furnace.get("/activations")["items"]
    assert [(each["number"], each["is_rollback"]) for each in made] == [
        (1, True),
        (2, True),
        (3, False),
        (2, False),
        (1, False),
    ]
    assert (made[2]["by"], made[2]["note"]) == ("engineer", f"<b>{third}</b>")
    audited = furnace.client.get("/api/v1/audit", params={"action": "model_rolled_back"}).json()["items"]
    assert [entry["detail"] for entry in audited] == ["monitor version 1", "monitor version 2"]


def test_a_decision_made_on_an_outdated_screen_is_refused(furnace):
    first = active(furnace)
    second, third = (furnace.train(seed=seed)["id"] for seed in (1, 2))
    furnace.post(f"/versions/{second}/activate", {"replacing": first})
    furnace.post(f"/versions/{third}/activate", {"replacing": first}, 409)
    furnace.post("/rollback", {"kind": "monitor", "replacing": first}, 409)
    assert active(furnace) == second


def test_a_dismissed_candidate_is_kept_and_no_longer_waits(furnace):
    candidate = furnace.train(seed=1)["id"]
    assert furnace.get()["monitor"]["candidate"] == candidate
    assert furnace.post(f"/versions/{candidate}/dismiss")["dismissed_by"] == "engineer"
    assert furnace.get()["monitor"]["candidate"] is None
    furnace.post(f"/versions/{active(furnace)}/dismiss", status=409)
    assert furnace.post(f"/versions/{candidate}/activate")["standing"] == "active"


def test_changes_at_the_same_moment_take_turns(database, pca_file):
    register_furnace(database, "a")

    def install(seed):
        model = ModelFile.seal(pca_file.manifest.model_copy(update={"seed": seed}), pca_file.arrays)
        with database.begin() as connection:
            furnaces.lock(connection, "a")
            promotion.install(connection, "a", model, datetime.now(UTC))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(install, range(8)))
    assert sorted(row["number"] for row in rows_of(database, versions)) == list(range(1, 9))


@pytest.mark.parametrize("path", ["/versions/nothing", "/versions/nothing/file", "/jobs/99"])
def test_what_is_not_there_is_named(furnace, path):
    assert "bf1 has no" in furnace.request("GET", path, 404).json()["detail"]

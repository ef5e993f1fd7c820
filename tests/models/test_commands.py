"""`tuyere models`, on a data folder on which nothing is running."""

import io

import pandas as pd
import pytest

from models.rig import run_jobs
from support import register_furnace


@pytest.fixture
def models(tuyere, folder):
    return lambda *words, **how: tuyere("models", *words, "--data-dir", folder, **how)


def table(outcome):
    return pd.read_csv(io.StringIO(outcome.out), dtype=str)


def test_from_training_to_rollback(models, tuyere, folder, tmp_path):
    [first] = table(models("list"))["model_id"]
    trained = models("train", "monitor", "--since", "2024-03-02", "--exclude", "2024-03-03/2024-03-04T00:00")
    second = trained.out.strip()
    for said in (
        "candidate",
        "192 of 216 hours had data",
        "NOT left out: 1 alarm",
        f"beside {first}",
        "1 unjudged alarms",
    ):
        assert said in trained.err
    assert f"candidate {second} awaits" in models("health").out

    models("activate", second, "--note", "new stoves")
    assert first in models("rollback", "monitor").err
    assert "by (command line): 'new stoves'" in models("show", second).out
    assert list(table(models("list"))["standing"]) == ["retired", "active"]

    models("export", second, "--out", "out.model")
    assert second in models("activate", "out.model").err
    assert "720 are needed" in models("health").out


def test_a_detached_job_waits_and_can_be_cancelled(models, furnace, files):
    assert "waits until a trainer runs" in models("train", "status", "--detach").err
    models("import", files / "status.model", "--detach")
    models("cancel", 2)
    run_jobs(furnace.database, furnace.series)
    listed = table(models("jobs"))
    assert list(listed["state"]) == ["done", "cancelled", "done"]
    assert 'for "no change"' in models("show", listed["model_id"][0]).out
    models("dismiss", listed["model_id"][0])
    assert "candidate" not in models("health").out


def test_each_mistake_is_one_line_and_changes_nothing(models, furnace, files, tmp_path):
    (tmp_path / "cut.model").write_bytes((files / "pca.model").read_bytes()[:-50])
    before = models("list").out
    for words, said in (
        (["activate", "cut.model"], "damaged"),
        (["import", "cut.model"], "damaged"),
        (["activate", "0123456789abcdef"], "bf1 has no model"),
        (["activate", "nothing.model"], "does not exist"),
        (["activate", files / "pca.model", "--note", "x" * 501], "over 500 characters"),
        (["rollback", "status"], "had no status model"),
        (["cancel", 1], "already over"),
        (["train", "monitor", "--exclude", "2024-03-03"], "is not a span"),
        (["train", "monitor", "--exclude", "2024-03-03/2024-03-02"], "not after its start"),
        (["train", "monitor", "--since", "yesterday"], "is not a time"),
        (["train", "monitor", "--until", "9999-01-01"], "times must be"),
        (["list", "--furnace", "bf2"], "there is no furnace bf2"),
    ):
        [line] = models(*words, succeed=False).err.splitlines()
        assert said in line
    assert models("list").out == before
    register_furnace(furnace.database, "bf2")
    assert "choose with --furnace: bf1, bf2" in models("list", succeed=False).err

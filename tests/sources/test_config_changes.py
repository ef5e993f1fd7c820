"""A plant.toml that is edited while Tuyere runs."""

import pytest

from support import rows_of
from tuyere.ingest.config_watcher import ConfigWatcher
from tuyere.plant.config import load_plant
from tuyere.storage import furnaces
from tuyere.storage.registration import add_furnaces
from tuyere.storage.schema.access import audit

CONFIG = """
[sources.drop]
kind = "folder"
path = "drop"
tags = { Steam = "steam" }

[tags.steam]
unit = "t/h"
high = 20
"""


@pytest.fixture
def save(database, tmp_path):
    """Saves a text, or deletes the file. Gives the steam's highest value in use, and the new audit entries."""
    path = tmp_path / "plant.toml"
    path.write_text(CONFIG)
    add_furnaces(database, load_plant(path), [])
    watcher = ConfigWatcher(database, path, load_plant(path))

    def save(text, checks=4):
        before = len(rows_of(database, audit))
        path.write_text(text) if text is not None else path.unlink()
        for _ in range(checks):
            watcher.check()
        with database.connect() as connection:
            high = furnaces.find(connection, "bf1").plant.tag("steam").high
        return high, [(row["action"], row["detail"]) for row in rows_of(database, audit)[before:]]

    return save


def test_a_change_is_taken_up_once_it_is_saved_whole(save):
    assert save(f"# A comment changes nothing.\n{CONFIG}") == (20, [])
    assert save(CONFIG.replace("20", "3"), checks=1) == (20, [])
    assert save(CONFIG.replace("20", "30")) == (30, [("config_changed", "")])


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("[tags.steam]", "[tags.steam", "not valid TOML"),
        ("unit =", "low = 50\nunit =", "must be under high"),
        ('path = "drop"', 'path = "other"', "sources cannot change"),
        ("t/h", "kg/h", "the unit or kind of steam cannot change"),
        ("[sources.drop]", 'time_zone = "Asia/Tokyo"\n[sources.drop]', "time_zone cannot change"),
        (None, None, "No such file"),
    ],
)
def test_a_file_that_cannot_be_used_changes_nothing_until_it_is_put_right(save, old, new, cause):
    changed = CONFIG.replace("20", "30")
    high, [(action, detail)] = save(old and changed.replace(old, new))
    assert (high, action) == (20, "config_refused")
    assert cause in detail
    assert save(changed)[0] == 30

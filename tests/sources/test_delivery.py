"""Sources whose clocks are off, or whose rows show late or in batches, with no settings."""

import pytest

from sources.rig import HISTORY, at
from support import START
from tuyere.messages.schemas import Readings

NAMES = {"HBP": "blast_pressure", "TOP": "top_pressure", "WIND": "blast_volume"}
POLL_S = 20
# When a row of some second and name shows, by our clock.
SHOWS_AT = {
    "fast clock": lambda second, name: second - 300,
    "slow clock": lambda second, name: second + 300,
    "late": lambda second, name: second + 120,
    "one tag late": lambda second, name: second + 120 * (name == "WIND"),
    "batches": lambda second, name: second + -second % 600,
    "one tag in batches": lambda second, name: second + (-second % 600) * (name == "WIND"),
}


def value_at(second):
    return 100 + second // 10 % 7


def run(source, write, shows_at):
    """When each second and tag was sent, with its value."""
    waiting = sorted((shows_at(second, name), second, name) for second in range(-1200, 1600, 10) for name in NAMES)
    sent = []
    for now in range(0, 1300, POLL_S):
        if due := [(at(second), name, value_at(second)) for shown, second, name in waiting if shown <= now]:
            write(*due)
            del waiting[: len(due)]
        rows = [row for row in source.poll(at(now)) if isinstance(row, Readings)]
        sent += [(now, (row.time - START).total_seconds(), *pair) for row in rows for pair in row.values.items()]
    return sent


def assert_prompt(sent, shows_at, seconds):
    sent_at = {(second, tag): now for now, second, tag, value in reversed(sent) if value == value_at(second)}
    for name, tag in NAMES.items():
        for second in seconds:
            assert sent_at[second, tag] <= max(0, shows_at(second + -second % 10, name)) + 2 * POLL_S, (second, tag)


@pytest.mark.embedded
@pytest.mark.parametrize("pattern", SHOWS_AT)
def test_every_row_of_a_table_is_sent_once_and_soon_after_it_shows(plant_database, rig, pattern):
    plant_database.create("process (t DATETIME(3), tag VARCHAR(20), v DOUBLE)")
    source = rig(kind="sql", url=plant_database.url, table="process", time="t", tag="tag", value="v", tags=NAMES)
    sent = run(source, lambda *rows: plant_database.insert("process", *rows), SHOWS_AT[pattern])
    assert_prompt(sent, SHOWS_AT[pattern], range(0, 900, 10))
    assert len({row[1:3] for row in sent}) == len(sent)


@pytest.mark.embedded
@pytest.mark.parametrize("pattern", SHOWS_AT)
def test_a_historian_is_held_only_as_far_as_it_has_delivered(plant_database, rig, pattern):
    plant_database.create(HISTORY)
    source = rig(kind="historian", url=plant_database.url, tags=NAMES, every_s=POLL_S)
    sent = run(source, plant_database.log, SHOWS_AT[pattern])
    assert_prompt(sent, SHOWS_AT[pattern], range(900))
    # A tag is known to be later than the others only once it has come late.
    known_from = {"one tag late": POLL_S, "one tag in batches": 600}.get(pattern, 0)
    assert [row for row in sent if row[0] >= known_from and row[3] != value_at(row[1])] == []

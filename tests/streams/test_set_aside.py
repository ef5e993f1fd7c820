"""An error in one furnace's work stops only that furnace, and loses nothing."""

from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from sqlalchemy import select, update

from support import (
    HOUR,
    MINUTE,
    SECOND,
    START,
    eventually,
    observed_rows,
    register_furnace,
    rows_of,
    run_monitor,
    stored_verdicts,
)
from tuyere.bootstrap import kinds
from tuyere.durations import to_microseconds
from tuyere.messages.record_blocks import RecordBlock
from tuyere.messages.results import Verdicts
from tuyere.messages.schemas import Readings, Record, ticks
from tuyere.models.modelfile import ModelFile
from tuyere.monitor.service import MonitorState, MonitorStep
from tuyere.plant.config import Plant
from tuyere.storage import set_aside
from tuyere.storage.models import promotion
from tuyere.storage.schema.consumers import kept_messages, losses, step_states
from tuyere.storage.schema.models import models
from tuyere.storage.schema.results import alarms
from tuyere.streams import recovery
from tuyere.streams.log import publish

BREAKS_AT = START + 250 * MINUTE  # the hang has been alarmed by then


@pytest.fixture
def hours(eventful_day):
    return eventful_day[START + 3 * HOUR : START + 6 * HOUR]


@pytest.fixture
def send(stores, hours):
    """Publish both furnaces' next minutes."""
    sent_to = START

    def send(until):
        nonlocal sent_to
        rows = hours[sent_to + SECOND : until]
        for furnace in "a", "b":
            publish(stores.log, [*observed_rows(rows, Plant(), furnace), *ticks(furnace, until)])
        sent_to = until

    return send


@pytest.fixture
def other_file(pca_file):
    return ModelFile.seal(pca_file.manifest.model_copy(update={"seed": 1}), pca_file.arrays)


@pytest.fixture
def plant(stores, send, pca_file, other_file):
    """Two furnaces that have been scored up to BREAKS_AT."""
    register_furnace(stores.database, "a", pca_file)
    register_furnace(stores.database, "b", other_file)
    send(BREAKS_AT)
    catch_up(stores)
    return stores


def catch_up(stores, runner=None):
    """Run the monitor as a live service until it has caught up. Without `runner`, a new one is started."""
    if runner:
        return eventually(lambda: runner.run_once(0.1) and runner.save())
    runner = kinds.build_runner("monitor", stores.log, stores.database)
    with closing(runner.reader):
        return catch_up(stores, runner)


def set_aside_entries(stores):
    with stores.database.connect() as connection:
        return set_aside.all_entries(connection)


def furnace_rows(stores, table, furnace="a"):
    return [row for row in rows_of(stores.database, table) if row["furnace"] == furnace]


def assert_same_as_offline(stores, furnace, model, hours):
    expected = run_monitor(model, hours)
    found = [(row["time"], row["state"], row["statistic"] or -1) for row in stored_verdicts(stores.database, furnace)]
    assert found == list(expected.verdicts[["state", "statistic"]].fillna(-1).itertuples(name=None))
    found = [(row["raised_at"], row["ended_at"]) for row in furnace_rows(stores, alarms, furnace)]
    assert found == [(alarm.raised_at, alarm.ended_at) for alarm in expected.alarms] != []


def break_step(patch, corrupt=lambda results: 1 / 0, when=lambda state: True):
    """The step for furnace a does its work on the state, and only then goes wrong."""
    step = MonitorStep.step

    def broken(self, state, messages):
        state, results = step(self, state, messages)
        return state, corrupt(results) if messages[0].furnace == "a" and when(state) else results

    patch.setattr(MonitorStep, "step", broken)


def break_results(patch):
    def at_one_time(verdicts):
        return replace(verdicts, times=verdicts.times * 0 + to_microseconds(BREAKS_AT))

    break_step(patch, lambda results: [at_one_time(r) if isinstance(r, Verdicts) else r for r in results])


def break_restoring(patch):
    restore = MonitorState.model_validate_json

    def broken(text, **options):
        return 1 / 0 if b'"furnace":"a"' in text else restore(text, **options)

    patch.setattr(MonitorState, "model_validate_json", broken)


def break_saving(patch):
    dump = MonitorState.model_dump_json

    def broken(state, **options):
        return 1 / 0 if state.engine.furnace == "a" else dump(state, **options)

    patch.setattr(MonitorState, "model_dump_json", broken)


def break_model(patch):
    read = ModelFile.from_bytes
    patch.setattr(ModelFile, "from_bytes", lambda *given: file if (file := read(*given)).manifest.seed == 1 else 1 / 0)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (break_step, "ZeroDivisionError: division by zero"),
        (break_results, "RewriteError"),
        *(
            pytest.param(fault, "ZeroDivisionError", marks=pytest.mark.embedded)
            for fault in (break_restoring, break_saving, break_model)
        ),
    ],
)
def test_the_others_go_on_and_after_a_fix_no_result_is_lost_or_repeated(
    plant, send, hours, pca_file, other_file, monkeypatch, fault, reason
):
    began = datetime.now(UTC)
    with monkeypatch.context() as patch:
        fault(patch)
        for until in START + 5 * HOUR, START + 6 * HOUR:
            send(until)
            catch_up(plant)
    [(key, entry)] = set_aside_entries(plant).items()
    assert key == ("monitor", "a")
    assert entry.reason.startswith(reason)
    assert entry.since > began
    assert entry.messages == len(list(observed_rows(hours[BREAKS_AT + SECOND :], Plant(), "a"))) + 4
    assert stored_verdicts(plant.database, "a")[-1]["time"] == BREAKS_AT
    assert_same_as_offline(plant, "b", other_file, hours)

    catch_up(plant)
    assert_same_as_offline(plant, "a", pca_file, hours)
    assert set_aside_entries(plant) == {}
    assert rows_of(plant.database, kept_messages) == rows_of(plant.database, losses) == []


@pytest.mark.embedded
def test_a_temporary_error_ends_by_itself_while_messages_keep_coming(plant, send, hours, pca_file, monkeypatch):
    monkeypatch.setattr(recovery, "RETRY_S", 0)
    monkeypatch.setattr(recovery, "BATCH_MESSAGES", 8)
    monkeypatch.setattr(set_aside, "_MESSAGES_IN_ROW", 4)
    break_step(monkeypatch, when=lambda _: minute < 30)
    runner = kinds.build_runner("monitor", plant.log, plant.database)
    seen = []
    for minute in range(1, 111):
        send(BREAKS_AT + minute * MINUTE)
        runner.run_once(0)
        seen.append(bool(set_aside_entries(plant)))
    assert seen[28]
    assert not any(seen[-20:])
    assert_same_as_offline(plant, "a", pca_file, hours)


@pytest.mark.embedded
def test_two_runners_do_not_both_use_the_kept_messages(plant, send, hours, pca_file, monkeypatch):
    with monkeypatch.context() as patch:
        break_step(patch)
        send(START + 6 * HOUR)
        catch_up(plant)
    overtakings = [lambda: catch_up(plant)]
    break_step(monkeypatch, lambda results: overtakings.pop()() and results, when=lambda _: overtakings)
    catch_up(plant)
    assert not overtakings
    assert set_aside_entries(plant) == {}
    assert_same_as_offline(plant, "a", pca_file, hours)


def assert_started_again(stores):
    """Every step has its one verdict, the alarm that stood has been ended, and the loss is on record."""
    assert set_aside_entries(stores) == {}
    assert [row["time"] for row in stored_verdicts(stores.database, "a")] == [
        START + n * MINUTE for n in range(180, 361)
    ]
    first = furnace_rows(stores, alarms)[0]
    assert (first["ended_at"], first["ended_by"]) == (BREAKS_AT, "stale")
    [loss] = rows_of(stores.database, losses)
    assert (loss["furnaces"], loss["reason"][:29]) == (["a"], "the saved state was discarded")


@pytest.mark.embedded
def test_a_change_of_model_ends_it_even_if_the_old_one_cannot_hand_over(plant, send, pca_file, other_file):
    with plant.database.begin() as connection:
        connection.execute(update(models).filter_by(id=pca_file.manifest.id).values(file=b"damaged"))
    runner = kinds.build_runner("monitor", plant.log, plant.database)
    send(START + 6 * HOUR)
    catch_up(plant, runner)
    assert f"the stored model {pca_file.manifest.id}" in set_aside_entries(plant)["monitor", "a"].reason
    with plant.database.begin() as connection:
        promotion.install(connection, "a", other_file, START)
    catch_up(plant, runner)
    assert_started_again(plant)


@pytest.mark.embedded
def test_a_damaged_state_is_discarded_on_request_and_nothing_is_scored_twice(plant, send, hours, tuyere):
    with plant.database.begin() as connection:
        connection.execute(update(step_states).filter_by(furnace="a").values(state=b"damaged"))
    runner = kinds.build_runner("monitor", plant.log, plant.database)
    publish(plant.log, list(observed_rows(hours[:BREAKS_AT], Plant(), "a")))  # a producer sends these again
    send(START + 6 * HOUR)
    catch_up(plant, runner)
    assert tuyere("set-aside", "list", "--data-dir", "data").out.splitlines()[-1].startswith("a,monitor,20")
    assert "has not set b aside" in tuyere("set-aside", "reset", "b", "monitor", "--data-dir=data", succeed=False).err
    tuyere("set-aside", "reset", "A", "monitor", "--data-dir", "data")
    catch_up(plant, runner)
    assert_started_again(plant)


@pytest.mark.embedded
def test_a_message_that_fails_on_any_state_is_dropped_only_on_request(plant, send, tuyere, monkeypatch):
    step = MonitorStep.step
    poison = Readings(furnace="a", time=BREAKS_AT + SECOND, values={"poison": 1})

    def fail_on_poison(self, state, sent):
        return 1 / 0 if "poison" in repr(sent) else step(self, state, sent)

    monkeypatch.setattr(MonitorStep, "step", fail_on_poison)
    runner = kinds.build_runner("monitor", plant.log, plant.database)
    publish(plant.log, [poison])
    catch_up(plant, runner)
    states = furnace_rows(plant, step_states)
    tuyere("set-aside", "reset", "a", "monitor", "--data-dir", "data")
    catch_up(plant, runner)
    assert (set_aside_entries(plant)["monitor", "a"].messages, furnace_rows(plant, step_states)) == (1, states)

    tuyere("set-aside", "reset", "a", "monitor", "--drop-messages", "--data-dir", "data")
    catch_up(plant, runner)
    send(START + 6 * HOUR)
    catch_up(plant, runner)
    assert [loss["messages"] for loss in rows_of(plant.database, losses)] == [None, 1]
    assert stored_verdicts(plant.database, "a")[-1]["time"] == START + 6 * HOUR


@pytest.mark.embedded
def test_the_oldest_kept_messages_make_room_and_are_counted_as_lost(plant, send, hours, monkeypatch):
    monkeypatch.setattr(set_aside, "MAX_KEPT_BYTES", 20_000)
    runner = kinds.build_runner("monitor", plant.log, plant.database)
    with monkeypatch.context() as patch:
        break_step(patch)
        for number in range(1, 12):
            send(BREAKS_AT + number * 10 * MINUTE)
            catch_up(plant, runner)
    entry = set_aside_entries(plant)["monitor", "a"]
    with plant.database.connect() as connection:
        assert 0 < sum(map(len, connection.scalars(select(kept_messages.c.payload)))) <= 20_000
    lost = sum(loss["messages"] for loss in rows_of(plant.database, losses))
    assert lost
    assert lost + entry.messages == len(list(observed_rows(hours[BREAKS_AT + SECOND :], Plant(), "a"))) + 22
    catch_up(plant)
    assert stored_verdicts(plant.database, "a")[-1]["statistic"]


def test_a_replay_fails_loudly_and_goes_on_after_a_fix(tuyere, files, monkeypatch):
    replay = "replay", files / "day.csv", "--monitor-model", files / "pca.model", "--furnace", "a"
    with monkeypatch.context() as patch:
        break_step(patch)
        with pytest.raises(ZeroDivisionError):
            tuyere(*replay)
        assert "monitor has set a aside after an error (ZeroDivisionError" in tuyere(*replay, succeed=False).err
    tuyere(*replay)
    assert tuyere("set-aside", "list", "--data-dir", "tuyere-data").out == "furnace,service,since,messages,reason\n"


def test_a_block_of_records_is_kept_whole_and_each_is_counted(database):
    times = [START + number * MINUTE for number in range(600)]
    records = [Record(type="lab", furnace="a", time=at, available_at=at, values={"si": at.minute}) for at in times]
    with database.begin() as connection:
        set_aside.keep_messages(connection, set_aside.SetAside("monitor", "a", START, "why"), [RecordBlock.of(records)])
        assert set_aside.find(connection, "monitor", "a").messages == 600
        assert set_aside.oldest_messages(connection, "monitor", "a", 600).messages() == records

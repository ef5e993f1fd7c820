"""From the monitor's alarms and cautions to their journals, in the transaction that stores the results."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from tuyere.alarms import lifecycle
from tuyere.durations import from_microseconds
from tuyere.messages.results import Alarm, Caution, Result, Verdicts
from tuyere.storage.alarms import alarms, caution_journal, shelving
from tuyere.storage.furnaces import DataOrigin
from tuyere.storage.schema.furnaces import furnaces


def update_journals(connection: Connection, results: Sequence[Result], now: datetime) -> None:
    """An alarm that only goes on costs no statement of its own, since many furnaces may have one."""
    episodes = [result for result in results if isinstance(result, Alarm | Caution)]
    if not episodes:
        return
    batches = [result for result in results if isinstance(result, Verdicts) and len(result)]
    scored_until = {batch.furnace: from_microseconds(int(batch.times[-1])) for batch in batches}
    replays = set(connection.scalars(select(furnaces.c.id).filter_by(source=DataOrigin.REPLAY)))

    def is_history(result: Alarm | Caution) -> bool:
        return lifecycle.is_history(result, scored_until.get(result.furnace), now, is_replay=result.furnace in replays)

    last_results = {(result.furnace, result.raised_at): result for result in episodes if isinstance(result, Alarm)}
    if last_results:
        _update_alarms(connection, last_results.values(), is_history, now)
    cautions = [result for result in episodes if isinstance(result, Caution) and not is_history(result)]
    caution_journal.add(connection, cautions)


def _update_alarms(
    connection: Connection, results: Collection[Alarm], is_history: Callable[[Alarm], bool], now: datetime
) -> None:
    known = alarms.find_handlings(connection, {alarm.raised_at for alarm in results})
    changed: list[tuple[Alarm, lifecycle.Handling | None]] = []
    for alarm in results:
        handling = known.get((alarm.furnace, alarm.raised_at))
        # Only a row that exists is locked. For a missing one, MySQL would lock a gap that other furnaces insert into.
        if not handling:
            changed.append((alarm, None))
        elif lifecycle.has_changed(handling, alarm, in_history=is_history(alarm)):
            changed.append((alarm, alarms.lock_handling(connection, alarm.furnace, alarm.raised_at)))
    if changed:
        shelves = shelving.in_force(connection, now)
        changes = [
            lifecycle.on_result(old, alarm, shelves, now, in_history=is_history(alarm)) for alarm, old in changed
        ]
        alarms.save(connection, *changes)

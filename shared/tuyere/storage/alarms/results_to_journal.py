"""From the monitor's alarms and cautions to their journals, in the transaction that stores the results."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from tuyere.alarms import lifecycle
from tuyere.durations import from_microseconds
from tuyere.messages.results import Alarm, Caution, Result, Verdicts
from tuyere.storage import furnaces
from tuyere.storage.alarms import alarms, caution_journal, shelving


def update_journals(connection: Connection, results: Sequence[Result], now: datetime) -> None:
    batches = [result for result in results if isinstance(result, Verdicts) and len(result)]
    scored_until = {batch.furnace: from_microseconds(int(batch.times[-1])) for batch in batches}

    def is_history(result: Alarm | Caution) -> bool:
        entry = furnaces.find(connection, result.furnace)
        is_replay = entry is not None and entry.source is furnaces.DataOrigin.REPLAY
        return lifecycle.is_history(result, scored_until.get(result.furnace), now, is_replay=is_replay)

    last_results = {(result.furnace, result.raised_at): result for result in results if isinstance(result, Alarm)}
    for alarm in last_results.values():
        _update_alarm(connection, alarm, now, in_history=is_history(alarm))
    cautions = [result for result in results if isinstance(result, Caution) and not is_history(result)]
    caution_journal.add(connection, cautions)


def _update_alarm(connection: Connection, alarm: Alarm, now: datetime, *, in_history: bool) -> None:
    # Only a row that exists is locked. For a missing one, MySQL would lock a gap that other furnaces insert into.
    if handling := alarms.find_handling(connection, alarm.furnace, alarm.raised_at):
        if not lifecycle.has_changed(handling, alarm, in_history=in_history):
            return
        handling = alarms.lock_handling(connection, alarm.furnace, alarm.raised_at)
    shelves = shelving.in_force(connection, now)
    alarms.save(connection, lifecycle.on_result(handling, alarm, shelves, now, in_history=in_history))

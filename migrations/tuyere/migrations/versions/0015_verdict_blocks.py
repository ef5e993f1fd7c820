"""Verdicts move into compressed blocks, with every value kept. Maintenance then makes their rollups anew.

The packing is a copy of `storage.history.verdict_packing` as it is at this revision.
"""

import math
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import groupby
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op
from numpy.typing import NDArray
from pydantic_core import from_json, to_json
from zstandard import compress

from tuyere.migrations.steps import LONG_BYTES, LONG_TEXT, commit_on_mysql, drop_large_table, progress, table

revision = "0015"
down_revision = "0014"

ROWS_AT_ONCE = 192
STATES = "normal", "warming_up", "off_blast", "incomplete", "stale", "alarm"
SUMMARY = np.dtype("<i8, <f8, <f8, <f8, i1, i1, i1, i1")
SIGNAL_COLUMNS = "contributions", "actual", "expected"
MOST_DECIMALS = np.array([3, 20, 20]).reshape(3, 1, 1)
SCALES = np.array([float(10**decimals) for decimals in range(21)])
UNKNOWN = 21
NOT_ROUNDED = 22

OldVerdict = dict[str, Any]


def upgrade() -> None:
    create_tables()
    if not sa.inspect(op.get_bind()).has_table("verdicts"):
        return
    spans = list(furnace_spans())
    total = sum(last - before for _, before, last in spans)
    done = 0
    with progress("Packing verdicts") as show:
        for furnace, before, last in spans:
            for verdicts in unpacked_verdicts(furnace, before):
                store(furnace, verdicts)
                commit_on_mysql()
                show((done + verdicts[-1]["time"] - before) / total)
            done += last - before
    drop_large_table("verdicts")


def create_tables() -> None:
    table(
        "verdict_blocks",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("first_time", sa.BigInteger, nullable=False),
        sa.Column("steps", sa.Integer, nullable=False),
        sa.Column("model_id", sa.String(64), nullable=False),
        sa.Column("signals_id", sa.String(16), nullable=False),
        sa.Column("summaries", LONG_BYTES, nullable=False),
        sa.Column("labels", LONG_BYTES, nullable=False),
        sa.Column("signal_values", LONG_BYTES, nullable=False),
    )
    table(
        "signal_lists",
        sa.Column("id", sa.String(16), primary_key=True),
        sa.Column("signals", LONG_TEXT, nullable=False),
    )
    op.drop_table("verdict_rollups", if_exists=True)
    table(
        "verdict_rollups",
        sa.Column("furnace", sa.String(32), primary_key=True),
        sa.Column("size_s", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("time", sa.BigInteger, primary_key=True),
        sa.Column("figures", sa.LargeBinary, nullable=False),
        sa.Column("seconds", LONG_TEXT, nullable=False),
        sa.Column("contributing", sa.Integer, nullable=False),
        sa.Column("contributions", LONG_TEXT, nullable=False),
    )


def run(statement: str, parameters: Any = None) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(statement), parameters)


def furnace_spans() -> Iterator[tuple[str, int, int]]:
    """Yield each furnace, the time after which its verdicts are still to be packed, and its last time."""
    furnace: str | None = ""
    while furnace := run("SELECT MIN(furnace) FROM verdicts WHERE furnace > :furnace", {"furnace": furnace}).scalar():
        first, last, packed = (
            run(f"SELECT {end}(time) FROM {name} WHERE furnace = :furnace", {"furnace": furnace}).scalar_one()
            for end, name in [("MIN", "verdicts"), ("MAX", "verdicts"), ("MAX", "verdict_blocks")]
        )
        yield furnace, first - 1 if packed is None else packed, last


def unpacked_verdicts(furnace: str, after: int) -> Iterator[list[OldVerdict]]:
    query = f"SELECT * FROM verdicts WHERE furnace = :furnace AND time > :after ORDER BY time LIMIT {ROWS_AT_ONCE}"
    while rows := run(query, {"furnace": furnace, "after": after}).all():
        verdicts = [row._asdict() for row in rows]
        for verdict in verdicts:
            for name in "bad_tags", *SIGNAL_COLUMNS:
                verdict[name] = from_json(verdict[name])
        yield verdicts
        after = verdicts[-1]["time"]


def store(furnace: str, verdicts: list[OldVerdict]) -> None:
    blocks = []
    for model_id, group in groupby(verdicts, lambda verdict: verdict["model_id"]):
        own = list(group)
        signals = signals_of(own)
        key = {"furnace": furnace, "model_id": model_id, "signals_id": store_signals(signals)}
        steps = min(max(4096 // max(len(signals), 1), 8), 64)
        blocks += [key | pack(own[first : first + steps], signals) for first in range(0, len(own), steps)]
    op.get_bind().execute(sa.table("verdict_blocks", *map(sa.column, blocks[0])).insert(), blocks)


def signals_of(verdicts: list[OldVerdict]) -> list[str]:
    """A verdict lacks the signals that were not judged, so the fullest one gives their order."""
    lists = dict.fromkeys(tuple(verdict[name]) for verdict in verdicts for name in SIGNAL_COLUMNS)
    return list(dict.fromkeys(signal for signals in sorted(lists, key=len, reverse=True) for signal in signals))


def store_signals(signals: list[str]) -> str:
    text = to_json(signals)
    row = {"id": blake2b(text, digest_size=8).hexdigest(), "signals": text.decode()}
    if not run("SELECT 1 FROM signal_lists WHERE id = :id", row).first():
        run("INSERT INTO signal_lists (id, signals) VALUES (:id, :signals)", row)
    return row["id"]


def pack(verdicts: list[OldVerdict], signals: Sequence[str]) -> dict[str, Any]:
    last = verdicts[-1]["time"]
    summaries = np.array([summary_of(verdict, last) for verdict in verdicts], SUMMARY)
    labels = [[each[name] for name in ("condition", "top_variable", "bad_tags", "caution_cause")] for each in verdicts]
    values = [
        [[each[name].get(signal, math.nan) for each in verdicts] for signal in signals] for name in SIGNAL_COLUMNS
    ]
    return {
        "time": last,
        "first_time": verdicts[0]["time"],
        "steps": len(verdicts),
        "summaries": compress(summaries.tobytes(), 1),
        "labels": compress(to_json(labels), 1),
        "signal_values": compress(pack_values(np.array(values, float).reshape(3, len(signals), len(verdicts))), 1),
    }


def summary_of(verdict: OldVerdict, last: int) -> tuple[float, ...]:
    numbers = (math.nan if verdict[name] is None else verdict[name] for name in ("statistic", "limit", "caution_level"))
    flags = (-1 if verdict[name] is None else verdict[name] for name in ("alarm", "exceeded", "caution"))
    return verdict["time"] - last, *numbers, STATES.index(verdict["state"]), *flags


def pack_values(values: NDArray[np.float64]) -> bytes:
    bits = values.view(np.int64)
    usable = np.where(np.abs(values) < 2**53, values, 0)
    decimals = np.clip(5 - np.floor(np.log10(np.abs(usable) + 1e-300)), 0, MOST_DECIMALS).astype(np.uint8)
    scales = SCALES[decimals]
    integers = np.rint(usable * scales).astype(np.int64)
    decimals[(integers / scales).view(np.int64) != bits] = NOT_ROUNDED
    decimals[np.isnan(values)] = UNKNOWN
    integers = np.where(decimals == NOT_ROUNDED, bits, integers)
    unsigned = ((integers << 1) ^ (integers >> 63)).view("<u8").reshape(-1, 1)
    width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
    return b"".join([decimals.tobytes(), unsigned.view(np.uint8)[:, :width].T.tobytes()])

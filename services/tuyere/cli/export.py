"""`tuyere export`: stored tags as a wide table."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import atomic_write
from tuyere.errors import InputError
from tuyere.exports.formats import Format
from tuyere.plant.steps import DEFAULT_STEP, parse_step
from tuyere.runtime.console import print_note, progress_bar

_START = "Excluded. Such as 2024-03-01, 2024-03-01T08:00 or 30d for ago. By default a day before the end."
_STEP = "Such as 10s, 5min or 1h; or shift, day, week or month."


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .csv, .xlsx or .parquet file to write.")],
    tag: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A tag, index or grade. By default, all. Repeatable.")
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="TIME", help=_START)] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Included. By default the end of the data.")] = None,
    step: Annotated[str, typer.Option("--step", metavar="STEP", help=_STEP)] = DEFAULT_STEP,
    format: Annotated[Format | None, typer.Option(case_sensitive=False, help="By default, as the file ends.")] = None,
    labels: Annotated[bool, typer.Option("--labels", help="Put the tags' labels above a CSV's headings.")] = False,
    furnace: options.FurnaceChoice = None,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Write stored tags as a table, with a row for each step."""
    from tuyere.bootstrap.stored_tags import open_stored_tags
    from tuyere.exports.export import Export

    format = format or _format_of(out)
    length = parse_step(step)
    with open_stored_tags(data_dir, furnace) as stored:
        now = datetime.now(UTC)
        first, last = (options.parse_time(text, stored.entry.time_zone, now) if text else None for text in (start, end))
        table = stored.table(tag, first, last, length)
        chunks = Export(table, format, [column.label for column in table.columns] if labels else None).chunks()
        stores = data_dir.glob("*.db*") if data_dir else ()
        with atomic_write(out, stores) as draft, draft.open("wb") as file, progress_bar("Exporting") as progress:
            for number, chunk in enumerate(chunks, 1):
                file.write(chunk)
                progress(number / table.piece_count)
    print_note(f"wrote {out}: {len(table):,} rows of {len(table.columns):,} tags")


def _format_of(path: Path) -> Format:
    try:
        return Format(path.suffix.removeprefix(".").lower())
    except ValueError:
        raise InputError(f"{path} does not end in .csv, .xlsx or .parquet; name it so, or give --format") from None

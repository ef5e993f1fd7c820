"""What `tuyere sources check` prints."""

from contextlib import closing
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tuyere.errors import InputError, listing
from tuyere.ingest.sources.check import TagCheck, check_probe, format_age
from tuyere.ingest.sources.factory import open_source
from tuyere.ingest.sources.source import SourceError
from tuyere.plant.config import Plant

_MAX_UNMAPPED = 200


def check_source(plant: Plant, name: str) -> bool:
    """Print what a source gives now. Returns whether there is nothing to correct."""
    _print(f"{name}: {plant.sources[name].kind}, for furnace {plant.furnace_of(name)}")
    try:
        with closing(open_source(plant, name)) as source:
            probe = source.probe(datetime.now(UTC))
    except (SourceError, InputError) as error:
        _print(f"  ! {error}\n")
        return False
    now = datetime.now(UTC)
    check = check_probe(plant, name, probe, now)
    if check.tags:
        _print_tags(check.tags, ZoneInfo(plant.time_zone), now)
    if check.unmapped:
        _print(f"  Not mapped ({len(check.unmapped)}): {listing(check.unmapped, _MAX_UNMAPPED)}")
    for remark in check.remarks:
        _print(f"  {remark}")
    for problem in check.problems:
        _print(f"  ! {problem}")
    print()
    return not check.problems


def _print_tags(tags: list[TagCheck], zone: ZoneInfo, now: datetime) -> None:
    table = Table("Name", "Tag", "As logged", "As kept", f"Time ({zone})", "Age", box=None, padding=(0, 0, 0, 2))
    for name, tag, last, kept in tags:
        cells = [name, tag.name, "none", "" if kept is None else f"{kept:.6g} {tag.unit}"]
        if last:
            cells[2] = "bad" if last.value is None else f"{last.value:.6g}"
            cells += [f"{last.time.astimezone(zone):%Y-%m-%d %H:%M:%S}", format_age(now - last.time)]
        table.add_row(*(Text(_printable(cell)) for cell in cells))
    Console(width=10_000, highlight=False).print(table)


def _print(line: str) -> None:
    print(_printable(line))


def _printable(text: str) -> str:
    """Replace control characters, so that a name from a source cannot send commands to the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)

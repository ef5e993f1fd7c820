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

_UNMAPPED_LISTED = 200


def check_source(plant: Plant, name: str) -> bool:
    """Print what a source gives now. Says whether there is nothing to correct."""
    _say(f"{name}: {plant.sources[name].kind}, for furnace {plant.furnace_of(name)}")
    try:
        with closing(open_source(plant, name)) as source:
            survey = source.probe(datetime.now(UTC))
    except (SourceError, InputError) as error:
        _say(f"  ! {error}\n")
        return False
    now = datetime.now(UTC)
    examined = check_probe(plant, name, survey, now)
    if examined.tags:
        _show(examined.tags, ZoneInfo(plant.time_zone), now)
    if examined.unmapped:
        _say(f"  Not mapped ({len(examined.unmapped)}): {listing(examined.unmapped, _UNMAPPED_LISTED)}")
    for remark in examined.remarks:
        _say(f"  {remark}")
    for problem in examined.problems:
        _say(f"  ! {problem}")
    print()
    return not examined.problems


def _show(findings: list[TagCheck], zone: ZoneInfo, now: datetime) -> None:
    table = Table("Name", "Tag", "As logged", "As kept", f"Time ({zone})", "Age", box=None, padding=(0, 0, 0, 2))
    for name, tag, last, kept in findings:
        cells = [name, tag.name, "none" if not last else "bad" if last.value is None else f"{last.value:.6g}"]
        cells += ["" if kept is None else f"{kept:.6g} {tag.unit}"]
        cells += [f"{last.time.astimezone(zone):%Y-%m-%d %H:%M:%S}", format_age(now - last.time)] if last else []
        table.add_row(*(Text(_printable(cell)) for cell in cells))
    Console(width=10_000, highlight=False).print(table)


def _say(line: str) -> None:
    print(_printable(line))


def _printable(text: str) -> str:
    """A plant's names must not be able to steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)

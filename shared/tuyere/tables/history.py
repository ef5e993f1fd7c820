"""Several files as one table of tags, each in its own unit."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from zoneinfo import ZoneInfo

from tuyere.errors import InputError, option
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.ids import MAX_TAG_LENGTH
from tuyere.plant.read_options import DEFAULT_OPTIONS, ReadOptions
from tuyere.plant.section import ColumnMapping
from tuyere.plant.tags import known_tag, spelling_key
from tuyere.plant.typical_ranges import usual_level
from tuyere.plant.units import Conversion, conversion, conversion_between
from tuyere.plant.zones import find_zone
from tuyere.tables.file_names import Unnamed, series_names, undated
from tuyere.tables.formats import Origin
from tuyere.tables.layout import split_unit
from tuyere.tables.roles import is_value_heading, without_value_word
from tuyere.tables.scan import Progress
from tuyere.tables.sheet import Sheet
from tuyere.tables.spool import DiskTable, LoadedTable

# These are usual only on blast.
_SHOW_BLAST = ("blast_volume", "blast_pressure", "cold_blast_pressure")


def open_history(
    origins: Sequence[Origin],
    plant: Plant,
    furnace: Furnace,
    *,
    time_zone: str | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    expected: Collection[str] = (),
    progress: Progress = lambda share: None,
    watched: bool = False,
) -> DiskTable:
    """The rows of all the files or DataFrames by UTC time, with a column for each tag, in order of name.

    A heading is looked up, in any spelling, in `furnace.columns`, then among the known and the plant's tags,
    then in `expected`; any other is a generic variable. A tag with no good value stays as a column of NaN.
    Files that have the same generic headings and are of different series are named after themselves. Those of a
    `watched` folder come one at a time, so there a lone column headed `Value` always is.
    The files are read to their ends before this returns, and not again. Raises InputError if one is unusable or
    ambiguous, or gives a unit that cannot be converted, and OutageError if the temporary folder is full.
    """
    if not origins:
        raise InputError("no file was given; name at least one")
    zone = ZoneInfo(find_zone(time_zone) if time_zone else plant.time_zone)
    naming = _Naming(plant, furnace, expected, {}, watched=watched)
    with ExitStack() as opened:
        spool = opened.enter_context(DiskTable(origins, zone, options, naming, progress))
        unnamed = [table._replace(runs=spool.runs[table.where]) for table in naming.unnamed]
        if watched or not (names := series_names(unnamed, naming.is_tag)):
            opened.pop_all()
            return spool
    # The new names may be tags that have units to convert.
    return DiskTable(origins, zone, options, _Naming(plant, furnace, expected, names, watched=False), progress)


def read_history(
    origins: Sequence[Origin],
    plant: Plant,
    furnace: Furnace,
    *,
    time_zone: str | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    expected: Collection[str] = (),
) -> LoadedTable:
    """All of `open_history` at once."""
    with open_history(origins, plant, furnace, time_zone=time_zone, options=options, expected=expected) as spool:
        return spool.load()


def conversions_under_own_names(plant: Plant, furnace: Furnace) -> dict[str, Conversion]:
    """The tags that the config converts from a column of the tag's own name.

    Tuyere's own output has such a name too, and must not be converted again.
    """
    return {
        column.tag: change
        for heading, column in furnace.columns.items()
        if spelling_key(heading) == spelling_key(column.tag)
        and column.unit
        and (change := conversion(column.unit, plant.tag(column.tag).unit)) != Conversion()
    }


class _Naming:
    """Headings as tags. A generic variable keeps the spelling under which it is first met.

    `series` has, by a sheet's `where`, the name of a series that its headings do not give.
    """

    def __init__(
        self, plant: Plant, furnace: Furnace, expected: Collection[str], series: dict[str, str], *, watched: bool
    ) -> None:
        self.unnamed: list[Unnamed] = []
        self._series = series
        self._watched = watched
        self._expected = set(map(spelling_key, expected))
        self._plant = plant
        self._mapped = {spelling_key(heading): column for heading, column in furnace.columns.items()}
        self._own = {spelling_key(tag): tag for tag in plant.tags}
        self._generic = {spelling_key(tag): tag for tag in expected}

    def __call__(self, sheet: Sheet) -> dict[str, Conversion]:
        changes: dict[str, Conversion] = {}
        headings: dict[str, str] = {}
        for heading, name in self._names(sheet).items():
            tag = self._tag(name) or self._generic.setdefault(spelling_key(name), name)
            if headings.setdefault(tag, heading) != heading:
                raise InputError(f"{headings[tag]!r} and {heading!r} are both {tag}; rename or remove one")
            changes[tag] = self._conversion(sheet, heading, tag, name)
        for heading in sheet.text_columns:
            if dead := self._tag(heading) or self._generic.get(spelling_key(heading)):
                changes.setdefault(dead, Conversion())
        return changes

    def is_tag(self, name: str) -> bool:
        return bool(self._tag(name)) or spelling_key(name) in self._expected

    def _names(self, sheet: Sheet) -> dict[str, str]:
        """For each heading, the name to look up."""
        names = {heading: heading for heading in sheet.names}
        if sheet.is_long or any(map(self._tag, names)):
            return names
        self.unnamed.append(Unnamed(sheet.where, undated(sheet.stem), tuple(map(spelling_key, names)), []))
        is_bare = len(names) == 1 and is_value_heading(sheet.names[0])
        series = undated(sheet.stem) if self._watched and is_bare else self._series.get(sheet.where)
        if not series:
            return names
        sheet.notes.append(f"took the name {series!r} from the file's, as no heading names the series")
        return {heading: (series if len(names) == 1 else f"{series} {heading}")[:MAX_TAG_LENGTH] for heading in names}

    def _is_converted(self, sheet: Sheet, heading: str, unit: str) -> bool:
        """Whether a tag's values are usual as they stand, and cannot be so low or high as they would be in `unit`."""
        tag = self._plant.tag(heading)
        values = sheet.first_values(heading)
        level = usual_level(tag, tag.unit, values)
        if level is None or usual_level(tag, unit, values) is not None:
            return False
        scale, offset = conversion(unit, tag.unit)
        if not tag.low <= level * scale + offset <= tag.high:
            return True
        # Unusual values are to be expected off blast, and in the few minutes that a plant's file may cover.
        others = [self._plant.tag(name) for name in _SHOW_BLAST if name in sheet.names and name != heading]
        levels = (usual_level(each, each.unit, sheet.first_values(each.name)) for each in others)
        return not self._watched and any(each is not None for each in levels)

    def _column(self, heading: str) -> ColumnMapping | None:
        return self._mapped.get(spelling_key(heading)) or self._mapped.get(spelling_key(split_unit(heading)[0]))

    def _tag(self, heading: str) -> str | None:
        if column := self._column(heading):
            return column.tag
        name = split_unit(heading)[0]
        for key in map(spelling_key, (heading, name, without_value_word(name))):
            if known_tag(key) or key in self._own:
                return self._own.get(key, key)
        return None

    def _conversion(self, sheet: Sheet, heading: str, tag: str, looked_up: str) -> Conversion:
        kept = self._plant.tag(tag).unit
        if not kept:
            return Conversion()
        column = self._column(looked_up)
        configured = column.unit if column else None
        name, in_heading = (heading, "") if spelling_key(heading) in self._own else split_unit(heading)
        stated = [unit for unit in (in_heading, sheet.units.get(heading)) if unit]
        if configured and name == tag:  # which may be Tuyere's own output
            if stated and all(conversion_between(unit, kept) == Conversion() for unit in stated):
                configured = None
            elif not stated and self._is_converted(sheet, heading, configured):
                sheet.notes.append(f"took {tag} to be in {kept} already, as its values do not fit {configured}")
                configured = None
        if heading in sheet.partly_in and not (stated or configured):
            stated.append(kept)
        changes = {configured: conversion(configured, kept)} if configured else {}
        for unit in filter(None, (*stated, sheet.cell_units.get(heading))):
            try:
                changes[unit] = conversion(unit, kept)
            except InputError as error:
                # The config is how a plant says what a label of its own means.
                if not configured:
                    garbled = "" if unit.isascii() else f"; if the unit is garbled, give {option('encoding')}"
                    raise InputError(f"column {heading!r}: {error}, or give its unit in the config{garbled}") from error
        if len(set(changes.values())) > 1:
            example = f" ({sheet.partly_in[heading]})" if heading in sheet.partly_in else ""
            raise InputError(
                f"column {heading!r} is said to be in {' and '.join(changes)}{example}; correct the file or the config"
            )
        return next(iter(changes.values()), Conversion())

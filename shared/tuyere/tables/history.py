"""Reads several files as one table of a furnace's tags, each converted to the tag's unit."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from tuyere.errors import InputError, option
from tuyere.plant.calculated_tags import undeclared_inputs
from tuyere.plant.ids import MAX_TAG_LENGTH
from tuyere.plant.read_options import DEFAULT_OPTIONS, ReadOptions
from tuyere.plant.section import ColumnMapping
from tuyere.plant.tags import is_reserved, known_tag, spelling_key
from tuyere.plant.tapholes import CAST_TEMPERATURE, taphole_tags
from tuyere.plant.typical_ranges import usual_level
from tuyere.plant.units import Conversion, conversion, conversion_between, is_same_unit
from tuyere.plant.zones import find_zone
from tuyere.tables.cells.headings import is_value_heading, split_unit, without_value_word
from tuyere.tables.file_names import UnnamedTable, name_series_by_file, without_date
from tuyere.tables.formats.opening import FileOrFrame
from tuyere.tables.reporting import Progress, no_progress
from tuyere.tables.scanning.sheet import Sheet
from tuyere.tables.sorting.disk_table import DiskTable, LoadedTable

if TYPE_CHECKING:  # reading one file as it is written needs no config
    from tuyere.plant.config import Furnace, Plant

# These have their usual values only while the furnace is on blast.
_BLAST_TAGS = ("blast_volume", "blast_pressure", "cold_blast_pressure")


def open_history(
    files: Sequence[FileOrFrame],
    plant: "Plant",
    furnace: "Furnace",
    *,
    time_zone: str | None = None,
    options: ReadOptions = DEFAULT_OPTIONS,
    expected: Collection[str] = (),
    progress: Progress = no_progress,
    watched: bool = False,
) -> DiskTable:
    """Read files or DataFrames into one table sorted by UTC time, with a column for each tag, in order of name.

    A heading is looked up, in any spelling, in `furnace.columns`, then among the known and the plant's tags,
    then in `expected`. Any other is a generic variable. A tag with no good value stays as a column of NaN.
    Files with the same generic headings but different series are named after the files. Files of a `watched` folder
    come one at a time, so there a lone column headed `Value` is always named after its file.
    The files are read to the end before this returns, and not again. Raises InputError if one is unusable or
    ambiguous, or has a unit that cannot be converted, and OutageError if the temporary folder is full.
    """
    if not files:
        raise InputError("no file was given; name at least one")
    zone = ZoneInfo(find_zone(time_zone) if time_zone else plant.time_zone)
    mapper = _HeadingMapper(plant, furnace, expected, {}, watched=watched)
    with ExitStack() as opened:
        table = opened.enter_context(DiskTable(files, zone, options, mapper, progress))
        unnamed = [sheet._replace(runs=table.runs[sheet.where]) for sheet in mapper.unnamed]
        if watched or not (names := name_series_by_file(unnamed, mapper.is_tag)):
            opened.pop_all()
            return table
    # Read again, since the new names may be tags with units to convert.
    return DiskTable(files, zone, options, _HeadingMapper(plant, furnace, expected, names, watched=False), progress)


def read_history(files: Sequence[FileOrFrame], plant: "Plant", furnace: "Furnace", **options: Any) -> LoadedTable:
    """Like `open_history`, with the same options, but load the result into memory."""
    with open_history(files, plant, furnace, **options) as table:
        return table.load()


class _HeadingMapper:
    """Maps a sheet's headings to tags and unit conversions. A generic variable keeps its first spelling.

    `series` has the names that were taken from file names, by each sheet's `where`.
    """

    def __init__(
        self, plant: "Plant", furnace: "Furnace", expected: Collection[str], series: dict[str, str], *, watched: bool
    ) -> None:
        self.unnamed: list[UnnamedTable] = []
        self._plant = plant
        self._series = series
        self._watched = watched
        # These four are keyed by `spelling_key`.
        self._expected = set(map(spelling_key, expected))
        self._mappings = {spelling_key(heading): column for heading, column in furnace.columns.items()}
        self._plant_tags = {spelling_key(tag): tag for tag in plant.tags}
        self._generic = {spelling_key(tag): tag for tag in (*undeclared_inputs(plant), *expected)}

    def __call__(self, sheet: Sheet) -> dict[str, Conversion]:
        conversions: dict[str, Conversion] = {}
        headings: dict[str, str] = {}
        for heading, name in self._lookup_names(sheet).items():
            tag = self._find_tag(name) or self._generic.setdefault(spelling_key(name), name)
            if headings.setdefault(tag, heading) != heading:
                raise InputError(f"{headings[tag]!r} and {heading!r} are both {tag}; rename or remove one")
            conversions[tag] = self._find_conversion(sheet, heading, tag, name)
        for heading in sheet.text_columns:
            if dead_tag := self._find_tag(heading) or self._generic.get(spelling_key(heading)):
                conversions.setdefault(dead_tag, Conversion())
        if taphole_tags(conversions):
            conversions.setdefault(CAST_TEMPERATURE, Conversion())
        return conversions

    def is_tag(self, name: str) -> bool:
        return bool(self._find_tag(name)) or spelling_key(name) in self._expected

    def _lookup_names(self, sheet: Sheet) -> dict[str, str]:
        """Return the name to look up for each heading. It may come from the file's name."""
        names = {heading: heading for heading in sheet.names}
        if sheet.is_long or any(map(self._find_tag, names)):
            return names
        file_name = without_date(sheet.stem)
        self.unnamed.append(UnnamedTable(sheet.where, file_name, tuple(map(spelling_key, names)), []))
        is_lone_value = len(names) == 1 and is_value_heading(sheet.names[0])
        series = file_name if self._watched and is_lone_value else self._series.get(sheet.where)
        if not series:
            return names
        sheet.notes.append(f"took the name {series!r} from the file's, as no heading names the series")
        return {heading: (series if len(names) == 1 else f"{series} {heading}")[:MAX_TAG_LENGTH] for heading in names}

    def _find_mapping(self, heading: str) -> ColumnMapping | None:
        return self._mappings.get(spelling_key(heading)) or self._mappings.get(spelling_key(split_unit(heading)[0]))

    def _find_tag(self, heading: str) -> str | None:
        if mapping := self._find_mapping(heading):
            return mapping.tag
        name, unit = split_unit(heading)
        for key in map(spelling_key, (heading, name, without_value_word(name))):
            if key in self._plant_tags or _is_known(key, unit):
                # A model may be older than the tag, and know the column by its heading.
                return self._plant_tags.get(key) or self._generic.get(spelling_key(heading), key)
        return None

    def _find_conversion(self, sheet: Sheet, heading: str, tag: str, lookup_name: str) -> Conversion:
        """Find the conversion to a tag's unit. Raises InputError if the file and the config disagree on the unit."""
        if not (tag_unit := self._plant.tag(tag).unit):
            return Conversion()
        mapping = self._find_mapping(lookup_name)
        configured = mapping.unit if mapping else None
        name, heading_unit = (heading, "") if spelling_key(heading) in self._plant_tags else split_unit(heading)
        stated = [unit for unit in (heading_unit, sheet.units.get(heading)) if unit]
        if configured and name == tag:  # this may be Tuyere's own output
            if stated and all(is_same_unit(unit, tag_unit) for unit in stated):
                configured = None
            elif not stated and self._is_already_converted(sheet, heading, configured):
                sheet.notes.append(f"took {tag} to be in {tag_unit} already, as its values do not fit {configured}")
                configured = None
        example = sheet.partial_unit_examples.get(heading)
        if example and not (stated or configured):
            stated.append(tag_unit)  # for the cells that have no unit
        conversions = {configured: conversion(configured, tag_unit)} if configured else {}
        for unit in filter(None, (*stated, sheet.cell_units.get(heading))):
            try:
                conversions[unit] = conversion(unit, tag_unit)
            except InputError as error:
                if not configured:  # a plant uses the config to say what its own unit label means
                    garbled = "" if unit.isascii() else f"; if the unit is garbled, give {option('encoding')}"
                    raise InputError(f"column {heading!r}: {error}, or give its unit in the config{garbled}") from error
        if len(set(conversions.values())) > 1:
            units = " and ".join(conversions) + (f" ({example})" if example else "")
            raise InputError(f"column {heading!r} is said to be in {units}; correct the file or the config")
        return next(iter(conversions.values()), Conversion())

    def _is_already_converted(self, sheet: Sheet, heading: str, unit: str) -> bool:
        """Whether a tag's values are usual as they are, and would be implausible if they were in `unit`."""
        tag = self._plant.tag(heading)
        values = sheet.first_values(heading)
        level = usual_level(tag, tag.unit, values)
        if level is None or usual_level(tag, unit, values) is not None:
            return False
        scale, offset = conversion(unit, tag.unit)
        if not tag.low <= level * scale + offset <= tag.high:
            return True
        # Unusual values are expected off blast, and in the few minutes that a watched file may cover.
        others = [self._plant.tag(name) for name in _BLAST_TAGS if name in sheet.names and name != heading]
        levels = (usual_level(other, other.unit, sheet.first_values(other.name)) for other in others)
        return not self._watched and any(level is not None for level in levels)


def _is_known(name: str, unit: str) -> bool:
    """Whether it names a known tag. A heading such as `Production (t)` was a generic variable, and stays one."""
    known = known_tag(name)
    if known and known.unit and unit and not is_reserved(name):
        return conversion_between(unit, known.unit) is not None
    return known is not None

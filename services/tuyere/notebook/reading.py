"""Reads files and DataFrames as tables of tags, with the same reader as the commands."""

import inspect
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from os import PathLike
from pathlib import Path
from traceback import walk_stack
from typing import Any, Self, TypeVar

import pandas as pd
from pydantic import ValidationError

from tuyere import tables
from tuyere.errors import InputError, Interface, first_problem, messages_for, suggestion
from tuyere.evaluation import Event
from tuyere.notebook.converted import remember, same_name_conversions, undo_second_conversion
from tuyere.plant.calculated_tags import require_known_inputs
from tuyere.plant.config import Furnace, Plant, load_plant
from tuyere.plant.date_order import DateOrder
from tuyere.plant.read_options import ReadOptions
from tuyere.plant.tags import spelling_key
from tuyere.plant.zones import find_zone

FilePath = str | PathLike[str]
Headings = str | Sequence[str] | None
Codes = str | int | Sequence[str | int] | None
ChoiceT = TypeVar("ChoiceT", bound=StrEnum)

# In a frame's `attrs`: the columns that a config has been applied to, so that their units are not converted twice.
CONVERTED = "tuyere_converted"


class DataWarning(UserWarning):
    """Something in the data was skipped, or a model continues without it."""


def warn(*notes: str) -> None:
    """Issue each note as a DataWarning that points to the user's own line."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(inspect.currentframe()))
    depth = len([*takewhile(lambda module: module.startswith(("tuyere.", "sklearn.")), modules)])
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=depth + 1)


def parse_choice(choices: type[ChoiceT], given: str, parameter: str) -> ChoiceT:
    try:
        return choices(str(given).lower())
    except ValueError:
        raise InputError(f"{parameter} cannot be {given!r}; {suggestion(str(given), map(str, choices))}") from None


@dataclass(frozen=True)
class PlantReader:
    plant: Plant
    furnace_id: str
    furnace: Furnace
    options: ReadOptions

    @classmethod
    def from_parameters(
        cls, config: FilePath | None, furnace: str | None, time_zone: str | None, **options: Any
    ) -> Self:
        plant = load_plant(Path(config) if config else None)
        if time_zone:
            plant = plant.model_copy(update={"time_zone": find_zone(str(time_zone))})
        if options["date_order"]:
            options["date_order"] = parse_choice(DateOrder, options["date_order"], "date_order")
        key, section = plant.furnace(furnace)
        try:
            return cls(plant.for_furnace(key), key, section, ReadOptions(**options))
        except ValidationError as error:
            raise InputError(first_problem(error)) from None

    def read_files(self, paths: Iterable[FilePath]) -> pd.DataFrame:
        frame = self._read([Path(path) for path in paths], self.furnace, ())
        for tag in same_name_conversions(self.plant, self.furnace).keys() & set(frame):
            remember(frame[tag])
        return frame.tz_convert(self.plant.time_zone)

    def read_frame(self, frame: object, expected: Collection[str] = ()) -> pd.DataFrame:
        """Read a user's frame. `expected` gives the spelling of a model's tags."""
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"X must be a pandas DataFrame with times and named columns, not {type(frame).__name__}")
        done = set(map(spelling_key, frame.attrs.get(CONVERTED, ())))
        columns = {name: column for name, column in self.furnace.columns.items() if spelling_key(name) not in done}
        return self._read([frame], self.furnace.model_copy(update={"columns": columns}), expected)

    def read_events(self, path: FilePath) -> Sequence[Event]:
        options = self.options.model_dump(include={"date_order", "encoding"})
        log = tables.read_events(Path(path), time_zone=self.plant.time_zone, **options)
        warn(*log.notes)
        return log.events

    def _read(self, files: Sequence[Path | pd.DataFrame], furnace: Furnace, tags: Collection[str]) -> pd.DataFrame:
        table = tables.read_history(files, self.plant, furnace, options=self.options, expected=tags)
        warn(*table.notes)
        if table.values.empty:
            raise InputError("too little data: no row has both a time and a good value; check the data")
        frame = table.values
        require_known_inputs(self.plant, [*frame.columns, *tags])
        for tag, change in same_name_conversions(self.plant, furnace).items():
            if tag in frame:
                frame[tag] = undo_second_conversion(frame[tag], change, is_one_table=len(files) == 1)
        return frame


def read(
    files: FilePath | Iterable[FilePath],
    *,
    config: FilePath | None = None,
    furnace: str | None = None,
    time_zone: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    tag_column: Headings = None,
    value_column: Headings = None,
    good_quality: Codes = None,
) -> pd.DataFrame:
    """Read one or more files into a table with a column for each tag, in Tuyere's units and the plant's time zone."""
    with messages_for(Interface.PYTHON):
        reader = PlantReader.from_parameters(
            config,
            furnace,
            time_zone,
            date_order=date_order,
            encoding=encoding,
            tag_column=tag_column,
            value_column=value_column,
            good_quality=good_quality,
        )
        frame = reader.read_files([files] if isinstance(files, str | PathLike) else files)
    if reader.furnace.columns:
        frame.attrs[CONVERTED] = list(frame.columns)
    return frame

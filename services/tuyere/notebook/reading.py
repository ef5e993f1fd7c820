"""Files and DataFrames as tables of tags, through the same reader as the commands'."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

import pandas as pd
from pydantic import ValidationError

from tuyere import tables
from tuyere.errors import InputError, Interface, first_problem, messages_for, suggestion
from tuyere.evaluation import Event
from tuyere.notebook.converted import converted_once, remember
from tuyere.notebook.messages import warn
from tuyere.plant.config import Furnace, Plant, load_plant
from tuyere.plant.tags import spelling_key
from tuyere.plant.zones import find_zone

FilePath = str | PathLike[str]
Headings = str | Sequence[str] | None
Codes = str | int | Sequence[str | int] | None
WordT = TypeVar("WordT", bound=StrEnum)

# In a frame's `attrs`: the columns that a config has been applied to, lest their units be converted twice.
_CONVERTED = "tuyere_converted"


def one_of(words: type[WordT], given: str, parameter: str) -> WordT:
    try:
        return words(str(given).lower())
    except ValueError:
        raise InputError(f"{parameter} cannot be {given!r}; {suggestion(str(given), map(str, words))}") from None


@dataclass(frozen=True)
class Reader:
    plant: Plant
    furnace_id: str
    furnace: Furnace
    options: tables.ReadOptions

    @classmethod
    def of(cls, config: FilePath | None, furnace: str | None, time_zone: str | None, **options: Any) -> Self:
        plant = load_plant(Path(config) if config else None)
        if time_zone:
            plant = plant.model_copy(update={"time_zone": find_zone(str(time_zone))})
        if options["date_order"]:
            options["date_order"] = one_of(tables.DateOrder, options["date_order"], "date_order")
        try:
            return cls(plant, *plant.furnace(furnace), tables.ReadOptions(**options))
        except ValidationError as error:
            raise InputError(first_problem(error)) from None

    def files(self, paths: Iterable[FilePath]) -> pd.DataFrame:
        frame = self._read([Path(path) for path in paths], self.furnace, ())
        for tag in tables.conversions_under_own_names(self.plant, self.furnace).keys() & set(frame):
            remember(frame[tag])
        return frame

    def frame(self, frame: object, expected: Collection[str] = ()) -> pd.DataFrame:
        """`expected` gives the spelling of a model's tags."""
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"X must be a pandas DataFrame with times and named columns, not {type(frame).__name__}")
        done = set(map(spelling_key, frame.attrs.get(_CONVERTED, ())))
        columns = {name: column for name, column in self.furnace.columns.items() if spelling_key(name) not in done}
        return self._read([frame], self.furnace.model_copy(update={"columns": columns}), expected)

    def events(self, path: FilePath) -> Sequence[Event]:
        log = tables.read_events(
            Path(path),
            time_zone=self.plant.time_zone,
            date_order=self.options.date_order,
            encoding=self.options.encoding,
        )
        warn(*log.notes)
        return log.events

    def _read(self, origins: Sequence[Path | pd.DataFrame], furnace: Furnace, tags: Collection[str]) -> pd.DataFrame:
        table = tables.read_history(origins, self.plant, furnace, options=self.options, expected=tags)
        warn(*table.notes)
        if table.values.empty:
            raise InputError("too little data: no row has both a time and a good value; check the data")
        frame = table.values
        for tag, change in tables.conversions_under_own_names(self.plant, furnace).items():
            if tag in frame:
                frame[tag] = converted_once(frame[tag], change, is_one_table=len(origins) == 1)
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
    """One file or several as a table with a column for each tag, in Tuyere's units, by time in the plant's zone."""
    with messages_for(Interface.PYTHON):
        reader = Reader.of(
            config,
            furnace,
            time_zone,
            date_order=date_order,
            encoding=encoding,
            tag_column=tag_column,
            value_column=value_column,
            good_quality=good_quality,
        )
        frame = reader.files([files] if isinstance(files, str | PathLike) else files).tz_convert(reader.plant.time_zone)
    if reader.furnace.columns:
        frame.attrs[_CONVERTED] = list(frame.columns)
    return frame

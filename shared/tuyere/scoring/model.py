"""A fitted status index with its forecasters, opened from a model file."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, model_validator

from tuyere.errors import listing
from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.models.modelfile import Manifest, ModelFile, arrays_under
from tuyere.scoring.choices import StatusMethod
from tuyere.scoring.forecaster import ForecastSpec, HourlyForecaster
from tuyere.scoring.hourly import Alignment
from tuyere.scoring.index import IndexFormula


class StatusSettings(BaseModel):
    """The status model's part of the manifest."""

    alignment: Alignment
    index: IndexFormula
    forecasts: list[ForecastSpec]

    @model_validator(mode="after")
    def _fill_usual(self) -> Self:
        """Model files of version 0.1.0 have usual levels only for the index's parameters and the blast."""
        if not self.alignment.usual:
            usual = {tag: own.centre for tag, own in self.index.parameters.items()} | self.alignment.gauge.usual
            if "blast_pressure" in usual and "pressure_drop" in usual:
                usual["top_pressure"] = usual["blast_pressure"] - usual["pressure_drop"]
            self.alignment = self.alignment.model_copy(update={"usual": usual})
        return self


@dataclass(frozen=True)
class StatusModel:
    manifest: Manifest
    settings: StatusSettings
    forecasters: list[HourlyForecaster]

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        settings = file.settings(StatusSettings, list(StatusMethod))
        forecasters = [
            HourlyForecaster.from_arrays(spec, arrays_under(file.arrays, spec.target)) for spec in settings.forecasts
        ]
        return cls(file.manifest, settings, forecasters)

    def require(self, columns: Collection[str]) -> list[str]:
        """Return notes on what these columns lack. Raises InputError if they are too few for an index."""
        available = self.settings.alignment.derivable_tags(columns)
        index = self.settings.index
        if self.manifest.method == StatusMethod.PAPER or index.completeness(available) < index.least_complete:
            self.manifest.require(available)
        absent = [tag for tag in self.manifest.tags if tag not in available]
        outcome = "the index and forecasts go on without"
        if not index.is_enough_for_normal(dict.fromkeys(available, 0)):
            outcome = "an hour that would be NORMAL or GOOD is left incomplete; add the data, or fit without them"
        notes = [f"the data has no {listing(absent)}; {outcome}"] if absent else []
        if can_miss_cold_hearth(self.manifest):
            notes.append("the status model is from an older version, and can miss a cold hearth; fit it again")
        return notes


def can_miss_cold_hearth(manifest: Manifest) -> bool:
    """Whether a status model has the casts, but was fitted before the default index charged for a chill."""
    index = manifest.settings["index"]
    has_casts = TEMPERATURE in index["parameters"] or SILICON in index["parameters"]
    return manifest.method != StatusMethod.PAPER and has_casts and "chills" not in index

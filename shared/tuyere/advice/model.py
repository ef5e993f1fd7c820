"""A fitted hearth model, opened from a model file."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from tuyere.advice.course import SIGNS
from tuyere.advice.hours import COURSE_H
from tuyere.advice.parameters import AdviceParameters
from tuyere.errors import InputError, listing, option
from tuyere.hearth.band import SILICON, TEMPERATURE
from tuyere.models.modelfile import Array, Manifest, ModelFile
from tuyere.parameter_types import Positive
from tuyere.plant.levers import LEVER_TAGS, Lever
from tuyere.scoring.hourly import Alignment

METHOD = "default"


class HearthSettings(BaseModel):
    """The hearth model's part of the manifest. A furnace's own settings take the place of the learned limits."""

    alignment: Alignment
    usual_casts: dict[str, Positive]
    training_days: int
    usual_readings: dict[str, Positive]  # of the tags that the model reads, on blast
    iron: Positive  # t/h
    coal_source: list[str] = Field(min_length=1, max_length=2)  # the tags that give the coal's flow
    is_coke_rough: bool  # whether the coke rate jumps from hour to hour
    ranges: dict[Lever, tuple[float, float]]
    flame_range: tuple[float, float]
    max_pressure_drop: Positive | None
    parameters: AdviceParameters

    @model_validator(mode="after")
    def _check_levers(self) -> Self:
        if self.ranges.keys() != {lever for lever, tag in LEVER_TAGS.items() if tag in self.usual_readings}:
            raise ValueError("the levers with a range are not those with a usual reading")
        return self


@dataclass(frozen=True)
class HearthModel:
    """`weights` is by hour ahead and sign. The band runs from `below` under the course to `above` over it."""

    manifest: Manifest
    settings: HearthSettings
    weights: Array
    below: Array
    above: Array

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        settings = file.settings(HearthSettings, [METHOD])
        shapes = {"weights": (COURSE_H, len(SIGNS)), "below": (COURSE_H,), "above": (COURSE_H,)}
        if {name: array.shape for name, array in file.arrays.items()} != shapes:
            raise InputError("the hearth model has other arrays than this version uses; upgrade Tuyere or refit it")
        model = cls(file.manifest, settings, **file.arrays)
        is_finite = all(np.isfinite(array).all() for array in file.arrays.values())
        if not is_finite or model.weights.min() < 0 or min(model.below.min(), model.above.min()) <= 0:
            raise InputError("the hearth model has impossible weights or an impossible band; refit it")
        return model

    def strength(self, lever: Lever) -> float:
        """Return how many times stronger than its settings say the lever was in training. It is never weaker.

        A weaker effect may only mean that operators used the lever against a disturbance, which hid its effect.
        """
        return max(1, self.weights.item(self.settings.parameters.aim_h - 1, SIGNS.index(lever)))

    def require(self, columns: Collection[str]) -> list[str]:
        """Return notes on what these columns lack. Raises InputError if they have no casts."""
        require_casts(columns)
        available = self.settings.alignment.derivable_tags(columns)
        absent = [tag for tag in self.manifest.tags if tag not in available]
        notes = [f"the data has no {listing(absent)}; the hearth model goes on without"] if absent else []
        if new := [tag for tag in LEVER_TAGS.values() if tag in available and tag not in self.settings.usual_readings]:
            notes.append(f"the hearth model was fitted without {listing(new)}; fit it again to get advice on them")
        return notes


def require_casts(columns: Collection[str]) -> None:
    if TEMPERATURE not in columns and SILICON not in columns:
        raise InputError(
            f"the hearth model needs {TEMPERATURE} or {SILICON}, but the data only has {listing(sorted(columns))}; "
            f"add the casts' files, or map their columns with {option('config')}"
        )

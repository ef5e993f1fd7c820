"""Whether a model suits the data of a furnace. One that was made elsewhere, or with an odd step, may not."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from tuyere.errors import listing
from tuyere.models.kind import ModelKind
from tuyere.models.modelfile import Manifest
from tuyere.plant.calculated_tags import formulas_of
from tuyere.plant.formulas import derivable_tags
from tuyere.plant.units import is_same_unit
from tuyere.storage.furnaces import FurnaceEntry
from tuyere.storage.history.catalogue import TagCatalogue

# A step may be this many times the usual one, and this share of the time between readings.
LONGEST_STEP = 5
SHORTEST_STEP = 0.5


class Mismatch(BaseModel):
    """How a model differs from what a furnace sends."""

    missing_tags: list[str] = Field(description="The model uses these, and the furnace has never sent them")
    other_units: list[str] = Field(description="The furnace has these tags in another unit")
    other_formulas: list[str] = Field(description="The config's formula for these is not the one that the model keeps")
    usual_step_s: float | None = Field(description="The step that suits the readings, if the model's is far from it")

    def warnings(self, manifest: Manifest) -> Iterator[str]:
        if self.missing_tags:
            yield f"the furnace lacks {listing(self.missing_tags)}, so the model may miss trouble or give no results"
        if self.other_units:
            yield f"the model takes {listing(self.other_units)} in another unit, so its results will be wrong"
        if self.other_formulas:
            yield f"the model does not follow the config's formula for {listing(self.other_formulas)}; train a new one"
        if self.usual_step_s:
            steps = f"its step is {manifest.step_s:g} s, and {self.usual_step_s:g} s suits this furnace's readings"
            yield f"{steps}, so it may miss trouble or find it late"


def find_mismatch(
    connection: Connection, entry: FurnaceEntry, kind: ModelKind[Any] | None, manifest: Manifest
) -> Mismatch | None:
    """Return None if the model suits the furnace, or if the furnace has no data to tell by."""
    catalogue = TagCatalogue(connection, entry)
    if not catalogue.stored:
        return None
    available = {*catalogue.stored, *derivable_tags(catalogue.stored, entry.furnace.constants), *manifest.formulas}
    formulas = formulas_of(entry.plant)
    units = {tag: (unit, entry.plant.tag(tag).unit) for tag, unit in manifest.units.items() if tag in available}
    found = Mismatch(
        missing_tags=[tag for tag in manifest.tags if tag not in available],
        other_units=[tag for tag, pair in units.items() if all(pair) and not is_same_unit(*pair)],
        other_formulas=[
            tag
            for tag in sorted({*manifest.tags, *manifest.formulas})
            if _differ(formulas.get(tag, ""), manifest.formulas.get(tag, ""))
        ],
        usual_step_s=_better_step(kind, manifest.step_s, catalogue.interval_s),
    )
    return found if any(found.model_dump().values()) else None


def _differ(formula: str, other: str) -> bool:
    return "".join(formula.split()) != "".join(other.split())


def _better_step(kind: ModelKind[Any] | None, step_s: float, interval_s: float | None) -> float | None:
    if not (kind and interval_s) or kind.has_fixed_step:
        return None
    usual_s = max(interval_s, kind.training_step.total_seconds())
    return None if SHORTEST_STEP * interval_s <= step_s <= LONGEST_STEP * usual_s else round(usual_s)

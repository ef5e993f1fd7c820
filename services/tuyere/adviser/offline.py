"""Running the hearth model over recorded history, with no log or database."""

from collections.abc import Iterable, Sequence

from tuyere.advice.hours import HearthHour
from tuyere.advice.model import HearthModel
from tuyere.adviser.service import HearthStep
from tuyere.messages.blocks import Message
from tuyere.messages.results import OutputDetail
from tuyere.plant.config import Furnace, Plant
from tuyere.streams.service import run_offline


def score_hours(
    model: HearthModel, plant: Plant, furnace_id: str, furnace: Furnace, batches: Iterable[Sequence[Message]]
) -> list[HearthHour]:
    step = HearthStep({furnace_id: model}, lambda _: (plant, furnace))
    return [result.detail for result in run_offline(step, batches) if type(result) is OutputDetail]

"""The hearth model's step: messages in, and a report for each hour out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from tuyere.advice.evidence import HearthMemory
from tuyere.advice.hours import KIND, HearthHour, HearthState
from tuyere.advice.model import HearthModel
from tuyere.advice.scoring import HearthScorer
from tuyere.alarms.hourly_limits import HourFigures, HourlyLimits
from tuyere.durations import MINUTE
from tuyere.hearth.band import HearthTargets
from tuyere.messages.blocks import Message
from tuyere.messages.results import OutputDetail, OutputValue, Result, Takeover
from tuyere.plant.config import Furnace, Plant
from tuyere.plant.levers import Lever
from tuyere.plant.limits import Limit
from tuyere.streams.assembler import WindowAssembler


class AdviserState(BaseModel):
    """The hearth model's saved state for one furnace."""

    assembler: WindowAssembler = Field(default_factory=WindowAssembler)
    memory: HearthMemory = Field(default_factory=HearthMemory)
    model_id: str | None = None
    scored_to: datetime | None = None
    limits: HourlyLimits = Field(default_factory=HourlyLimits)


class HearthStep:
    """Reports on every hour of each furnace that has a model.

    `config` gives a furnace's settings by its id, and `limits` its limits on the model's outputs.
    """

    name = KIND
    state_type = AdviserState

    def __init__(
        self,
        models: Mapping[str, HearthModel],
        config: Callable[[str], tuple[Plant, Furnace]],
        limits: Callable[[str], Sequence[Limit]] = lambda _: (),
    ) -> None:
        self._limits = limits
        self._models = models
        self._config = config

    def step(self, state: AdviserState, messages: Sequence[Message]) -> tuple[AdviserState, list[Result]]:
        furnace = messages[0].furnace
        results = self._report(state, furnace, messages)
        hours = (_figures(result.detail) for result in results if isinstance(result, OutputDetail))
        time = state.assembler.complete_until(MINUTE)
        return state, [*results, *state.limits.advance(furnace, self._limits(furnace), hours, time)]

    def _report(self, state: AdviserState, furnace: str, messages: Sequence[Message]) -> list[Result]:
        model = self._models.get(furnace)
        if not model or not (windows := state.assembler.advance(messages, model.settings.alignment.window_spec)):
            return []
        model_id = model.manifest.id
        results: list[Result] = []
        if state.model_id and state.scored_to and state.model_id != model_id:
            results.append(Takeover(furnace, state.scored_to, KIND, model_id, state.model_id))
        plant, settings = self._config(furnace)
        scorer = HearthScorer(model, HearthTargets.of(plant, settings), settings.advice)
        for hour in scorer.score(state.memory, windows):
            results += [OutputValue(furnace, KIND, hour.time, *output, model_id) for output in _outputs(hour)]
            results.append(OutputDetail(furnace, KIND, hour.time, model_id, hour, is_notable=bool(hour.advice)))
        state.model_id = model_id
        state.scored_to = windows.end(-1)
        return results


def _figures(hour: HearthHour) -> HourFigures:
    figures = {(f"{KIND}.{name}", False): value for name, value in _outputs(hour)}
    return HourFigures(hour.time, hour.state is HearthState.OFF_BLAST, figures)


def _outputs(hour: HearthHour) -> Iterator[tuple[str, float]]:
    if hour.heat is not None:
        yield "heat", hour.heat
    if hour.course:
        yield "forecast", hour.course.forecast
        yield "chance_cold", hour.course.chance_cold
    yield "coal_change", hour.advice.get(Lever.COAL, 0.0)

"""The status index's step: messages in, and graded hours and forecasts out."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from pydantic import AliasChoices, BaseModel, Field

from tuyere.alarms.hourly_limits import HourFigures, HourlyLimits
from tuyere.durations import MINUTE
from tuyere.messages.blocks import Message
from tuyere.messages.results import Forecast, HourStatus, Result
from tuyere.plant.limits import INDEX, Limit
from tuyere.plant.states import State
from tuyere.scoring.hourly import AlignmentState
from tuyere.scoring.index_history import IndexHistory, LoadStatusModel
from tuyere.scoring.model import StatusModel
from tuyere.streams.assembler import WindowAssembler


class StatusState(BaseModel):
    """The status index's saved state for one furnace."""

    timeline: WindowAssembler = Field(default_factory=WindowAssembler)
    alignment: AlignmentState = Field(
        default_factory=AlignmentState, validation_alias=AliasChoices("alignment", "carried")
    )
    history: IndexHistory | None = Field(default=None, validation_alias=AliasChoices("history", "ledger"))
    limits: HourlyLimits | None = None


class StatusStep:
    """Issues and revises every hour, and issues and scores its forecasts, for each furnace that has a model.

    `models` has each furnace's active model. If that can change, `load_model` must give any earlier one by its id.
    `limits` gives a furnace's limits on the index and forecasts.
    """

    name = "status"
    state_type = StatusState

    def __init__(
        self,
        models: Mapping[str, StatusModel],
        load_model: LoadStatusModel | None = None,
        limits: Callable[[str], Sequence[Limit]] = lambda _: (),
    ) -> None:
        self._limits = limits
        self._models = models
        self._load_model = load_model or dict[str, StatusModel]().__getitem__

    def step(self, state: StatusState, messages: Sequence[Message]) -> tuple[StatusState, list[Result]]:
        furnace = messages[0].furnace
        if not (model := self._models.get(furnace)):
            return state, []
        known_count = len(state.timeline.open_window.collector.records)
        windows = state.timeline.advance(messages, model.settings.alignment.window_spec)
        state.history = state.history or IndexHistory(furnace=furnace, model_id=model.manifest.id)
        # An analysis revises its hour as soon as it is known, without waiting for the open hour to close.
        new_records = state.timeline.open_window.collector.records[0 if windows else known_count :]
        issued = list(state.history.advance(model, self._load_model, state.alignment, windows, new_records))
        return state, [*issued, *self._check_limits(state, furnace, issued)]

    def _check_limits(self, state: StatusState, furnace: str, issued: Sequence[Result]) -> Sequence[Result]:
        limits = self._limits(furnace)
        if not (limits or state.limits):
            return []
        checker = state.limits or HourlyLimits()
        state.limits = checker if limits else None
        # The state is saved with each result, and once a minute it is saved anyway.
        return checker.advance(furnace, limits, _figures(issued), state.timeline.complete_until(MINUTE))


def _figures(issued: Sequence[Result]) -> Iterator[HourFigures]:
    """Each hour counts as it was first issued."""
    hours = {
        hour.time: (hour.state is State.OFF_BLAST, {(INDEX, False): hour.first_index})
        for hour in reversed(issued)
        if isinstance(hour, HourStatus)
    }
    for forecast in issued:
        if isinstance(forecast, Forecast) and forecast.issued_at in hours:
            hours[forecast.issued_at][1][forecast.target, True] = forecast.value
    return (HourFigures(time, *hours[time]) for time in sorted(hours))

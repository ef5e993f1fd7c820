"""The status index and its forecasts as a step."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from tuyere.messages.results import Result
from tuyere.messages.schemas import Message
from tuyere.scoring.hourly import AlignmentState
from tuyere.scoring.index_history import IndexHistory, LoadStatusModel
from tuyere.scoring.model import StatusModel
from tuyere.streams.assembler import WindowAssembler


class StatusState(BaseModel):
    timeline: WindowAssembler = Field(default_factory=WindowAssembler)
    carried: AlignmentState = Field(default_factory=AlignmentState)
    ledger: IndexHistory | None = None


class StatusStep:
    """Issues and revises every hour, and issues and scores its forecasts, for each furnace that has a model.

    If `models` can change, `stored` must give any earlier one by its id.
    """

    name = "status"
    state_type = StatusState

    def __init__(self, models: Mapping[str, StatusModel], stored: LoadStatusModel | None = None) -> None:
        self._models, self._stored = models, stored or dict[str, StatusModel]().__getitem__

    def step(self, state: StatusState, messages: Sequence[Message]) -> tuple[StatusState, list[Result]]:
        furnace = messages[0].furnace
        if not (model := self._models.get(furnace)):
            return state, []
        seen = len(state.timeline.records)
        windows = state.timeline.advance(messages, model.settings.alignment.cut)
        state.ledger = state.ledger or IndexHistory(furnace=furnace, model_id=model.manifest.id)
        # An analysis revises its hour as soon as it is known, without waiting for the open hour to close.
        fresh = state.timeline.records[0 if windows else seen :]
        return state, list(state.ledger.advance(model, self._stored, state.carried, windows, fresh))

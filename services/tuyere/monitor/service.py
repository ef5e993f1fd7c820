"""The fault monitor as a step."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime

from pydantic import BaseModel, Field

from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.backlog import Backlog
from tuyere.detection.interface import MonitorModel
from tuyere.detection.memory import Memory
from tuyere.detection.shadow_model import ShadowModel
from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.messages.results import Result, Takeover, Verdict
from tuyere.messages.schemas import LATEST, Message
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.windows import Window

RETIRED_KEPT = 3


class MonitorState(BaseModel):
    """`retired` has what the last models had come to take as normal, so that a rollback does not cry wolf."""

    timeline: WindowAssembler = Field(default_factory=WindowAssembler)
    watch: AlarmEngine | None = None
    understudy: ShadowModel | None = None
    retired: dict[str, Memory] = {}
    backlog: Backlog = Field(default_factory=Backlog)


class MonitorStep:
    """Gives a verdict for every step of each furnace that has a model, and raises and ends its alarms.

    If `models` can change, `stored` must give any earlier one by its id. `targets` gives what the config says of a
    furnace's hearth.
    """

    name = "monitor"
    state_type = MonitorState

    def __init__(
        self,
        models: Mapping[str, MonitorModel],
        stored: Callable[[str], MonitorModel] | None = None,
        targets: Callable[[str], HearthTargets] = lambda _: NO_TARGETS,
    ) -> None:
        self._models = models
        self._stored = stored or dict[str, MonitorModel]().__getitem__
        self._targets = targets

    def step(self, state: MonitorState, messages: Sequence[Message]) -> tuple[MonitorState, list[Result]]:
        furnace = messages[0].furnace
        if not (model := self._models.get(furnace)):
            return state, []
        if state.watch and state.watch.model_id != model.manifest.id:
            return state, self._change_over(state, state.watch, model, messages)
        state.understudy = None
        if not (windows := state.timeline.advance(messages, model.inputs.window_spec, state.backlog.take)):
            return state, []
        state.watch = state.watch or AlarmEngine(furnace=furnace, model_id=model.manifest.id)
        return state, self._judge(state.watch, state.backlog, model, windows)

    def _change_over(
        self, state: MonitorState, watch: AlarmEngine, new: MonitorModel, messages: Sequence[Message]
    ) -> list[Result]:
        """Step by step, so that the moment of the change does not depend on how the messages are batched."""
        old, new_id = self._stored(watch.model_id), new.manifest.id
        if not state.understudy or state.understudy.watch.model_id != new_id:
            successor = watch.create_successor(new, state.retired.get(new_id, Memory()))
            state.understudy = ShadowModel(timeline=state.timeline.model_copy(deep=True), watch=successor)
        understudy = state.understudy
        ahead = understudy.timeline.advance(messages, new.inputs.window_spec)
        results: list[Result] = []
        unjudged: list[Window] = []
        rehearsed = due = 0
        for window in state.timeline.advance(messages, old.inputs.window_spec, state.backlog.take):
            unjudged.append(window)
            before = due
            due = bisect_right(ahead, window.end, key=lambda each: each.end)
            # A model that sees nothing cannot take over, so a silence is judged in one piece.
            if not (understudy.steps_seeing or any(each.means for each in ahead[before:due])):
                continue
            shown = self._judge(watch, state.backlog, old, unjudged)
            results += shown
            unjudged = []
            understudy.run(new, ahead[rehearsed:due])
            rehearsed = due
            # A final tick closes a longer step further ahead. The new model must not judge that time again.
            is_behind = (understudy.timeline.open_end or LATEST) <= window.end
            verdict = next(each for each in reversed(shown) if isinstance(each, Verdict))
            if not is_behind and understudy.is_ready(new, verdict, window):
                results += self._take_over(state, understudy, watch, old, window.end)
                return [*results, *self._judge(understudy.watch, state.backlog, new, ahead[due:])]
        understudy.run(new, ahead[rehearsed:])
        return [*results, *self._judge(watch, state.backlog, old, unjudged)]

    def _take_over(
        self, state: MonitorState, understudy: ShadowModel, watch: AlarmEngine, old: MonitorModel, time: datetime
    ) -> list[Result]:
        new_id = understudy.watch.model_id
        notices = understudy.watch.take_over(watch, time)
        others = [(key, kept) for key, kept in state.retired.items() if key != new_id]
        state.retired = dict([*others, (watch.model_id, watch.memory.subset(old.long_term_keys))][-RETIRED_KEPT:])
        state.timeline = understudy.timeline
        state.watch = understudy.watch
        state.understudy = None
        return [*notices, Takeover(watch.furnace, time, self.name, new_id, watch.model_id)]

    def _judge(self, watch: AlarmEngine, backlog: Backlog, model: MonitorModel, windows: list[Window]) -> list[Result]:
        """Late readings are reviewed after the first step that ends after they came, however the steps are batched."""
        results: list[Result] = []
        targets = self._targets(watch.furnace)
        start = 0
        while start < len(windows):
            stop = len(windows)
            if backlog.late:
                stop = bisect_right(windows, backlog.late[0][0], start, key=lambda window: window.end) + 1
            part = windows[start:stop]
            judged = list(watch.advance(model, part, targets))
            backlog.note(model, part, judged)
            results += judged
            if backlog.late:
                results += backlog.review_late(model, watch, part[-1].end, targets)
            start = stop
        return results

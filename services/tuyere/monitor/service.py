"""The fault monitor's step: messages in, and verdicts, alarms, cautions and sensor notices out."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from itertools import pairwise

import numpy as np
from pydantic import AliasChoices, BaseModel, Field

from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.backlog import Backlog
from tuyere.detection.interface import MonitorModel
from tuyere.detection.memory import Memory
from tuyere.detection.shadow_model import ShadowModel
from tuyere.durations import to_microseconds
from tuyere.hearth.band import NO_TARGETS, HearthTargets
from tuyere.messages.blocks import Message
from tuyere.messages.results import Result, Takeover, Verdicts
from tuyere.messages.schemas import LATEST
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.windows import Windows

MAX_RETIRED_MODELS = 3
# One tick after an outage closes thousands of windows, and scoring takes about 200 bytes for each tag in each.
MAX_CELLS_SCORED = 500_000


class MonitorState(BaseModel):
    """The monitor's saved state for one furnace.

    `shadow` is a newly activated model that has not yet taken over. `retired` has the baselines that the last models
    had learned, by model id, so that a rollback raises no false alarm.
    """

    timeline: WindowAssembler = Field(default_factory=WindowAssembler)
    engine: AlarmEngine | None = Field(default=None, validation_alias=AliasChoices("engine", "watch"))
    shadow: ShadowModel | None = Field(default=None, validation_alias=AliasChoices("shadow", "understudy"))
    retired: dict[str, Memory] = {}
    backlog: Backlog = Field(default_factory=Backlog)


class MonitorStep:
    """Gives a verdict for every window of each furnace that has a model, and raises and ends its alarms.

    `models` has each furnace's active model. If that can change, `load_model` must give any earlier one by its id.
    `targets` gives a furnace's hearth targets from the config.
    """

    name = "monitor"
    state_type = MonitorState

    def __init__(
        self,
        models: Mapping[str, MonitorModel],
        load_model: Callable[[str], MonitorModel] | None = None,
        targets: Callable[[str], HearthTargets] = lambda _: NO_TARGETS,
    ) -> None:
        self._models = models
        self._load_model = load_model or dict[str, MonitorModel]().__getitem__
        self._targets = targets

    def step(self, state: MonitorState, messages: Sequence[Message]) -> tuple[MonitorState, list[Result]]:
        furnace = messages[0].furnace
        if not (model := self._models.get(furnace)):
            return state, []
        if state.engine and state.engine.model_id != model.manifest.id:
            return state, self._change_model(state, state.engine, model, messages)
        state.shadow = None
        if not (windows := state.timeline.advance(messages, model.inputs.window_spec, state.backlog.add_late)):
            return state, []
        state.engine = state.engine or AlarmEngine(furnace=furnace, model_id=model.manifest.id)
        return state, self._score(state.engine, state.backlog, model, windows)

    def next_result_at(self, furnace: str, state: MonitorState) -> datetime | None:
        model = self._models.get(furnace)
        is_settled = model and state.engine and state.engine.model_id == model.manifest.id
        return state.timeline.open_end if is_settled else None

    def _change_model(
        self, state: MonitorState, engine: AlarmEngine, new: MonitorModel, messages: Sequence[Message]
    ) -> list[Result]:
        """Run the old model, and the new one as its shadow, until the new one is ready to take over.

        This goes window by window, so that the moment of the change does not depend on how the messages are batched.
        """
        old = self._load_model(engine.model_id)
        shadow = _ensure_shadow(state, engine, new)
        shadow_windows = shadow.timeline.advance(messages, new.inputs.window_spec)
        windows = state.timeline.advance(messages, old.inputs.window_spec, state.backlog.add_late)
        results: list[Result] = []
        scored = 0  # how many of the old model's windows are scored
        done = 0  # how many of the shadow's are
        value_counts = np.count_nonzero(~np.isnan(shadow_windows.means), axis=1).tolist()
        # For each of the old model's windows, how many of the shadow's have ended by its end.
        due_counts = shadow_windows.ends.searchsorted(windows.ends, "right").tolist()
        for row, (due_before, due) in enumerate(pairwise([0, *due_counts])):
            # A model that gets no data cannot take over, so a silence is scored in one piece.
            if not (shadow.steps_judged or any(value_counts[due_before:due])):
                continue
            shown = self._score(engine, state.backlog, old, windows[scored : row + 1])
            results += shown
            scored = row + 1
            shadow.run(new, shadow_windows[done:due])
            done = due
            # A file's last tick closes each model's open step. If the old model's is the longer one, it has now
            # given verdicts for time that is still ahead of the new model, which must not score that time again.
            is_behind = (shadow.timeline.open_end or LATEST) <= windows.end(row)
            verdict = next(each[-1] for each in reversed(shown) if isinstance(each, Verdicts))
            if not is_behind and shadow.is_ready(new, verdict, has_values=not np.isnan(windows.means[row]).all()):
                results += self._take_over(state, shadow, engine, old, verdict.time)
                return [*results, *self._score(shadow.engine, state.backlog, new, shadow_windows[due:])]
        shadow.run(new, shadow_windows[done:])
        return [*results, *self._score(engine, state.backlog, old, windows[scored:])]

    def _take_over(
        self, state: MonitorState, shadow: ShadowModel, engine: AlarmEngine, old: MonitorModel, time: datetime
    ) -> list[Result]:
        """Put the shadow model in service, and retire the old one."""
        new_id = shadow.engine.model_id
        notices = shadow.engine.take_over(engine, time)
        retired = [(model_id, memory) for model_id, memory in state.retired.items() if model_id != new_id]
        retired.append((engine.model_id, engine.memory.subset(old.long_term_keys)))
        state.retired = dict(retired[-MAX_RETIRED_MODELS:])
        state.timeline = shadow.timeline
        state.engine = shadow.engine
        state.shadow = None
        return [*notices, Takeover(engine.furnace, time, self.name, new_id, engine.model_id)]

    def _score(self, engine: AlarmEngine, backlog: Backlog, model: MonitorModel, windows: Windows) -> list[Result]:
        """Score some windows, and review any late readings.

        Late readings are reviewed after the first window that ends after they came, however the windows are batched.
        """
        results: list[Result] = []
        targets = self._targets(engine.furnace)
        start = 0
        while start < len(windows):
            stop = start + MAX_CELLS_SCORED // len(windows.tags) + 1
            if backlog.late:
                first_arrival, _ = backlog.late[0]
                reviewed_after = int(windows.ends.searchsorted(to_microseconds(first_arrival), "right"))
                stop = min(stop, max(start, reviewed_after) + 1)
            part = windows[start:stop]
            live_results = list(engine.advance(model, part, targets))
            backlog.record_live(part, live_results)
            results += live_results
            if backlog.late:
                results += backlog.review_late(model, engine, part.end(-1), targets)
            start = stop
        return results


def _ensure_shadow(state: MonitorState, engine: AlarmEngine, new: MonitorModel) -> ShadowModel:
    """Return the shadow of the new model, which is started if there is none yet."""
    if not state.shadow or state.shadow.engine.model_id != new.manifest.id:
        successor = engine.create_successor(new, state.retired.get(new.manifest.id, Memory()))
        state.shadow = ShadowModel(timeline=state.timeline.model_copy(deep=True), engine=successor)
    return state.shadow

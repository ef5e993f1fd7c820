"""Changing models with no step unwatched and no alarm for the change itself: the new one first rehearses unseen."""

from datetime import datetime

from pydantic import BaseModel

from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.interface import MonitorModel
from tuyere.messages.results import Verdict
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.plant.states import SCORED_STATES, State
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.windows import Window


class ShadowModel(BaseModel):
    """An activated model whose results nobody is shown yet."""

    timeline: WindowAssembler
    watch: AlarmEngine
    first_saw_at: datetime | None = None
    steps_seeing: int = 0
    bad_tags: list[str] = []

    def run(self, model: MonitorModel, windows: list[Window]) -> None:
        for result in self.watch.advance(model, windows) if windows else ():
            if isinstance(result, Verdict):
                self.steps_seeing = self.steps_seeing + 1 if result.state in SCORED_STATES else 0
                self.first_saw_at = self.first_saw_at or (result.time if self.steps_seeing else None)
                self.bad_tags = result.bad_tags

    def is_ready(self, model: MonitorModel, shown: Verdict, window: Window) -> bool:
        """Beside the verdict of the model in service on its last window. One that cannot judge the data never is.

        A newcomer has yet to learn the operating point, and to notice a frozen sensor or feed. So while it alone is in
        alarm, or trusts what the other does not, it is given time. Nor does it interrupt an alarm that is rising.
        """
        if not self.first_saw_at or self.steps_seeing < model.rules.raise_steps:
            return False
        # A hearth's alarm says nothing of what either model's D² finds.
        has_alarm = shown.alarm and shown.condition not in HEARTH_CONDITIONS
        is_rising = bool(shown.exceeded) and not has_alarm
        is_calm = shown.state in SCORED_STATES and not shown.exceeded and not has_alarm
        is_alone_in_alarm = self.watch.episodes.is_disturbed and is_calm
        trusts_more = any(tag in model.inputs.tags and tag not in self.bad_tags for tag in shown.bad_tags)
        trusts_more |= bool(window.means) and shown.state in (State.STALE, State.OFF_BLAST)
        has_waited = shown.time - self.first_saw_at >= model.parameters.alarms.handover_patience
        return not (is_rising or is_alone_in_alarm or trusts_more) or has_waited

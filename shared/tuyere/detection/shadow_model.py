"""A new model runs as a shadow before it takes over, so that the change leaves no gap and raises no alarm."""

from datetime import datetime

from pydantic import AliasChoices, BaseModel, Field

from tuyere.detection.alarm_engine import AlarmEngine
from tuyere.detection.interface import MonitorModel
from tuyere.messages.results import Verdict, Verdicts
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.plant.states import SCORED_STATES, State
from tuyere.streams.assembler import WindowAssembler
from tuyere.streams.windows import Windows


class ShadowModel(BaseModel):
    """An activated model whose results are not shown yet. `steps_judged` counts the steps it has judged in a row."""

    timeline: WindowAssembler
    engine: AlarmEngine = Field(validation_alias=AliasChoices("engine", "watch"))
    first_judged_at: datetime | None = Field(
        default=None, validation_alias=AliasChoices("first_judged_at", "first_saw_at")
    )
    steps_judged: int = Field(default=0, validation_alias=AliasChoices("steps_judged", "steps_seeing"))
    bad_tags: list[str] = []

    def run(self, model: MonitorModel, windows: Windows) -> None:
        """Score some windows, and keep only what `is_ready` needs."""
        if not windows:
            return
        [verdicts] = [each for each in self.engine.advance(model, windows) if isinstance(each, Verdicts)]
        for row, is_judged in enumerate(verdicts.is_in(*SCORED_STATES).tolist()):
            self.steps_judged = self.steps_judged + 1 if is_judged else 0
            if is_judged and not self.first_judged_at:
                self.first_judged_at = windows.end(row)
        self.bad_tags = verdicts.bad_tags(-1)

    def is_ready(self, model: MonitorModel, shown: Verdict, *, has_values: bool) -> bool:
        """Whether it can take over, given the last verdict of the model in service and whether that step had values.

        A model that cannot judge the data is never ready. A new model has yet to learn the operating point, and to
        notice a frozen sensor or feed. So it waits a while if it alone is in alarm, or if it trusts data that the model
        in service does not. It also waits for an alarm that is rising.
        """
        if not self.first_judged_at or self.steps_judged < model.rules.raise_steps:
            return False
        # A hearth's alarm says nothing of what either model's D² finds.
        has_alarm = shown.alarm and shown.condition not in HEARTH_CONDITIONS
        is_rising = bool(shown.exceeded) and not has_alarm
        is_calm = shown.state in SCORED_STATES and not shown.exceeded and not has_alarm
        is_alone_in_alarm = self.engine.episodes.is_disturbed and is_calm
        trusts_more = any(tag in model.inputs.tags and tag not in self.bad_tags for tag in shown.bad_tags)
        trusts_more |= has_values and shown.state in (State.STALE, State.OFF_BLAST)
        has_waited = shown.time - self.first_judged_at >= model.parameters.alarms.handover_patience
        return not (is_rising or is_alone_in_alarm or trusts_more) or has_waited

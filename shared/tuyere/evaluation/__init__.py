"""A back-test of the fault monitor against a log of events. `docs/methods.md` gives the rules of counting."""

from tuyere.evaluation.events import Allowances, Event
from tuyere.evaluation.matching import AlarmOutcome, EventFate, EventOutcome, MatchRole
from tuyere.evaluation.metrics import Evaluation, evaluate
from tuyere.evaluation.trace import Trace
from tuyere.plant.conditions import PLANNED_STOP

__all__ = [
    "PLANNED_STOP",
    "AlarmOutcome",
    "Allowances",
    "Evaluation",
    "Event",
    "EventFate",
    "EventOutcome",
    "MatchRole",
    "Trace",
    "evaluate",
]

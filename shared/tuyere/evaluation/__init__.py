"""A back-test of the fault monitor against a log of events. `docs/methods.md` gives the rules of counting."""

from tuyere.evaluation.events import Allowances, Event
from tuyere.evaluation.matching import AlarmOutcome, EventFate, EventOutcome, MatchRole
from tuyere.evaluation.metrics import Evaluation, evaluate

__all__ = ["AlarmOutcome", "Allowances", "Evaluation", "Event", "EventFate", "EventOutcome", "MatchRole", "evaluate"]

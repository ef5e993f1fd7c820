"""The hearth's state between hours. The monitor follows each cast, while the hearth model speaks once an hour."""

from collections.abc import Collection

from tuyere.advice.hours import HearthState
from tuyere.plant.conditions import Condition
from tuyere.plant.states import CautionCause

# For each finding, the most urgent first: the state that it shows, and any that already says as much.
_STATES = {
    Condition.COLD_HEARTH: (HearthState.COLD,),
    Condition.HOT_HEARTH: (HearthState.HOT,),
    CautionCause.COOLING: (HearthState.COOLING, HearthState.COLD),
    CautionCause.WARMING: (HearthState.WARMING, HearthState.HOT),
}


def present_state(last: HearthState, findings: Collection[str]) -> HearthState:
    """Return the last hour's state, unless the monitor's standing alarms or caution say worse."""
    states = next((states for finding, states in _STATES.items() if finding in findings), None)
    has_level = last not in (HearthState.STALE, HearthState.OFF_BLAST)
    return states[0] if states and has_level and last not in states else last

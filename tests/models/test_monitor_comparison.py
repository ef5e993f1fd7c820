"""A comparison's figures, from results that are written by hand."""

from support import HOUR, MINUTE, START, batched
from tuyere.messages.results import Caution, Verdict
from tuyere.models.kind import Backtest
from tuyere.monitor.comparison import compare_monitors
from tuyere.plant.conditions import Condition
from tuyere.plant.states import State
from tuyere.storage.models.assessments import MonitorBacktest
from tuyere.storage.models.labels import AlarmLabel
from tuyere.storage.spans import Span, covered_s


def run(*cautions, level=0.5):
    """A warm-up of two hours and then ten, with cautions given as (raised, ended) in minutes."""
    for minute in range(-120, 601):
        stands = any(raised <= minute < ended for raised, ended in cautions)
        yield Verdict("bf1", START + minute * MINUTE, "m", State.NORMAL, False, caution=stands, caution_level=level)
    for raised, ended in cautions:
        yield Caution("bf1", START + raised * MINUTE, "m", 1.5, [], START + ended * MINUTE)


def test_a_comparison_counts_cautions_after_the_warm_up_and_their_lead_over_the_control_rooms_alarm():
    fault = AlarmLabel(START + 7 * HOUR, START + 8 * HOUR, "m", is_real=True, condition=Condition.HANGING)
    runs = [batched(run((-100, -50), (60, 90), (380, 500))), batched(run(level=None))]
    found = compare_monitors(Backtest(runs, Span(START, START + 10 * HOUR), "m", [fault]))
    assert (found.candidate.cautions, found.candidate.caution_share) == (2, 30 / 359)
    assert (found.candidate.warnings_s, found.active.warnings_s) == ([40 * 60], [0])
    assert (found.active.cautions, found.active.caution_share) == (None, None)

    stored_earlier = found.candidate.model_dump(exclude={"cautions", "caution_share", "warnings_s"})
    assert MonitorBacktest.model_validate(stored_earlier).cautions is None


def test_alarms_that_overlap_count_their_time_once():
    spans = [Span(START + start * HOUR, START + end * HOUR) for start, end in ((7, 8), (0, 4), (1, 2), (3, 5))]
    assert covered_s(spans) == 6 * 3600

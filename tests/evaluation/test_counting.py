from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import MINUTE, START, batched
from tuyere.evaluation import Allowances, Event, EventFate, MatchRole
from tuyere.evaluation import evaluate as evaluate_batches
from tuyere.messages.results import Alarm, Caution, Diagnosis, SensorNotice, Verdict
from tuyere.plant.states import SensorFault, State


def at(minute):
    return None if minute is None else START + minute * MINUTE


def event(start, end=None, condition=None):
    return Event(at(start), at(end), condition)


def evaluate(results, *more):
    return evaluate_batches(batched(results), *more)


def monitor_results(*alarms, minutes=range(1, 1441), states=None):
    """Verdicts for these minutes, and alarms given as (raised, ended, name)."""
    for minute in minutes:
        standing = any(raised <= minute < (ended or 1e9) for raised, ended, *_ in alarms)
        state = (states or {}).get(minute, State.ALARM if standing else State.NORMAL)
        yield Verdict("bf1", at(minute), "m", state, standing)
    for raised, ended, *name in alarms:
        yield Alarm("bf1", at(raised), "m", 1, {})  # as it first stood
        yield Alarm("bf1", at(raised), "m", 2, {}, at(ended), diagnosis=Diagnosis(name[0], []) if name else None)


def with_cautions(results, *cautions):
    """The same results with a caution level, and cautions given as (raised, ended)."""
    for result in results:
        if isinstance(result, Verdict):
            stands = any(at(raised) <= result.time < at(ended) for raised, ended in cautions)
            yield replace(result, caution=stands, caution_level=1.5 if stands else 0.2)
        else:
            yield result
    for raised, ended in cautions:
        yield Caution("bf1", at(raised), "m", 1, [])  # as it first stood
        yield Caution("bf1", at(raised), "m", 1.5, [], at(ended))


def fates(evaluation):
    return [outcome.fate for outcome in evaluation.events]


def roles(evaluation):
    return [outcome.role for outcome in evaluation.alarms]


@pytest.mark.parametrize(
    ("raised", "fate", "role"),
    [
        (584, EventFate.MISSED, MatchRole.FALSE),
        (585, EventFate.CAUGHT, MatchRole.CATCH),
        (630, EventFate.CAUGHT, MatchRole.CATCH),
        (631, EventFate.MISSED, MatchRole.LATE),
        (750, EventFate.MISSED, MatchRole.LATE),
        (751, EventFate.MISSED, MatchRole.FALSE),
    ],
)
def test_only_a_raise_from_the_lead_to_the_end_catches(raised, fate, role):
    evaluation = evaluate(monitor_results((raised, raised + 1)), [event(600, 630)])
    assert (fates(evaluation), roles(evaluation)) == ([fate], [role])
    assert evaluation.median_delay == ((raised - 600) * MINUTE if fate is EventFate.CAUGHT else None)


def test_an_alarm_that_never_ends_catches_one_event_and_fills_normal_time():
    evaluation = evaluate(monitor_results((100, None)), [event(100, 110), event(600, 630), event(900)])
    assert fates(evaluation) == [EventFate.CAUGHT, EventFate.ALREADY_IN_ALARM, EventFate.ALREADY_IN_ALARM]
    assert evaluation.false_alarms_per_day == 0
    assert evaluation.share_in_alarm > 0.9


def test_further_alarms_are_repeats():
    evaluation = evaluate(monitor_results((605, 610), (620, 625), (700, 705), (1000, 1005)), [event(600, 630)])
    assert roles(evaluation) == [MatchRole.CATCH, MatchRole.REPEAT, MatchRole.REPEAT, MatchRole.FALSE]


def test_an_alarm_goes_to_the_event_that_it_names():
    events = [event(100, 900, "cold_hearth"), event(500, 540, "hanging"), event(540, 541, "slip")]
    evaluation = evaluate(
        monitor_results((505, 520, "hanging"), (530, 535, "hanging"), (540, 560, "channeling")), events
    )
    assert [(each.delay, each.rightly_named) for each in evaluation.events[1:]] == [
        (5 * MINUTE, True),
        (0 * MINUTE, False),
    ]


def test_a_second_alarm_for_one_fault_is_no_warning_of_the_next():
    evaluation = evaluate(monitor_results((505, 520), (530, 535)), [event(500, 540), event(540, 541)])
    assert (fates(evaluation), evaluation.name_checks) == ([EventFate.CAUGHT, EventFate.MISSED], [])


def test_a_short_event_is_caught_by_the_step_that_holds_it():
    evaluation = evaluate(monitor_results((620, 640), minutes=range(20, 1441, 20)), [event(603, 604)])
    assert evaluation.delays == [17 * MINUTE]


def test_events_without_data_are_not_covered_but_an_incomplete_monitor_misses():
    minutes = [*range(1, 300), *range(900, 1441)]
    states = dict.fromkeys(range(200, 300), State.STALE) | dict.fromkeys(range(1000, 1100), State.INCOMPLETE)
    evaluation = evaluate(
        monitor_results(minutes=minutes, states=states), [event(m, m + 10) for m in (-500, 250, 600, 1050, 2000)]
    )
    assert fates(evaluation) == [EventFate.NOT_COVERED] * 3 + [EventFate.MISSED, EventFate.NOT_COVERED]
    assert (evaluation.faults, evaluation.events[3].judged_share) == (1, 0)
    assert evaluation.time_not_judged == {State.STALE: 700 * MINUTE, State.INCOMPLETE: 100 * MINUTE}


def test_false_alarms_are_per_day_judged_and_a_planned_stop_excuses_none():
    states = dict.fromkeys(range(721, 1441), State.OFF_BLAST)
    evaluation = evaluate(monitor_results((700, 710), states=states), [event(690, 1440, "wind_down")])
    assert (fates(evaluation), evaluation.faults) == ([EventFate.PLANNED], 0)
    assert (evaluation.false_alarms_per_day, evaluation.share_not_judged) == (2, 0.5)


def test_nothing_to_measure_is_not_a_perfect_score():
    evaluation = evaluate([], [event(0)])
    assert (evaluation.false_alarms_per_day, evaluation.share_in_alarm, evaluation.share_not_judged) == (
        None,
        None,
        None,
    )


def test_a_notice_counts_once_and_is_no_alarm():
    notices = [SensorNotice("bf1", "top_co", at(5), SensorFault.FROZEN, ended) for ended in (None, at(9))]
    evaluation = evaluate([*monitor_results(), *notices], [])
    assert (evaluation.trace.notices, evaluation.alarms) == (notices[1:], [])


@given(
    edges=st.lists(st.integers(1, 300), unique=True, max_size=12).map(sorted),
    spans=st.lists(st.tuples(st.integers(-50, 350), st.integers(0, 60)), max_size=6),
)
def test_credit_is_never_shared_and_false_alarms_lie_in_normal_time(edges, spans):
    alarms = list(zip(edges[::2], edges[1::2], strict=False))
    events = [event(s, s + length) for s, length in spans]
    results = list(monitor_results(*alarms, minutes=range(1, 301)))
    allowances = Allowances(5 * MINUTE, 20 * MINUTE)
    evaluation = evaluate(results, events, allowances)

    caught = [each for each in evaluation.events if each.fate is EventFate.CAUGHT]
    assert len(caught) == len({each.alarm.raised_at for each in caught}) == evaluation.count(MatchRole.CATCH)
    assert all(each.event.start - 5 * MINUTE <= each.alarm.raised_at <= each.event.end for each in caught)
    normal = {m for m in range(1, 301) if not any(s - 5 <= m <= s + length + 20 for s, length in spans)}
    assert evaluation.normal_time == len(normal) * MINUTE
    assert [role is MatchRole.FALSE for role in roles(evaluation)] == [raised in normal for raised, _ in alarms]
    assert evaluate(results, events[::-1], allowances).events == evaluation.events


def test_cautions_are_counted_apart_from_alarms_and_catch_nothing():
    evaluation = evaluate(with_cautions(monitor_results((110, 120)), (100, 160), (590, 640)), [event(600, 630)])
    assert [caution.ended_at for caution in evaluation.trace.cautions] == [at(160), at(640)]
    assert (fates(evaluation), roles(evaluation)) == ([EventFate.MISSED], [MatchRole.FALSE])
    assert (evaluation.normal_time_in_caution, evaluation.normal_time_in_alarm) == (50 * MINUTE, 10 * MINUTE)
    assert evaluation.share_in_caution == 50 * MINUTE / evaluation.normal_time
    assert evaluate(with_cautions(monitor_results()), []).share_in_caution == 0
    assert evaluate(monitor_results(), []).share_in_caution is None


@pytest.mark.parametrize(
    ("cautions", "alarms", "minutes", "warning"),
    [
        ([(480, 700)], [], range(1, 1441), 120),
        ([(480, 590)], [(590, 700)], range(1, 1441), 120),
        ([(480, 589)], [(590, 700)], range(1, 1441), 10),
        ([(480, 600)], [], range(1, 1441), 0),
        ([(601, 700)], [], range(1, 1441), 0),
        ([(480, 700)], [], range(550, 1441), 50),
        ([(480, 700)], [], [*range(1, 500), *range(570, 1441)], 30),
        ([(480, 700)], [], [*range(1, 500), *range(610, 1441)], None),
    ],
)
def test_a_warning_reaches_back_to_the_last_break(cautions, alarms, minutes, warning):
    [outcome] = evaluate(with_cautions(monitor_results(*alarms, minutes=minutes), *cautions), [event(600, 630)]).events
    assert outcome.warning == (None if warning is None else warning * MINUTE)


def test_a_hearth_alarm_earns_nothing_from_a_hang_nor_the_reverse():
    hang = event(600, 630, "hanging")
    chill = event(600, 900, "cold_hearth")
    assert fates(evaluate(monitor_results((605, 900, "cold_hearth")), [hang])) == [EventFate.MISSED]
    assert fates(evaluate(monitor_results((100, 900, "cold_hearth")), [hang])) == [EventFate.MISSED]
    assert fates(evaluate(monitor_results((605, 620, "hanging")), [chill])) == [EventFate.MISSED]
    evaluation = evaluate(monitor_results((601, 900, "cold_hearth"), (605, 620, "hanging")), [hang])
    assert (evaluation.delays, roles(evaluation)) == ([5 * MINUTE], [MatchRole.REPEAT, MatchRole.CATCH])


def test_a_leak_is_not_caught_by_the_slip_that_ends_a_hang_nor_a_hang_excused_by_a_leak():
    hang = event(600, 630, "hanging")
    leak = event(610, 900, "water_leak")
    evaluation = evaluate(
        monitor_results((605, 640, "hanging"), (629, 640, "slip"), (700, 900, "water_leak")), [hang, leak]
    )
    assert (evaluation.delays, evaluation.name_checks) == ([5 * MINUTE, 90 * MINUTE], [True, True])
    assert fates(evaluate(monitor_results((100, 900, "water_leak")), [hang])) == [EventFate.MISSED]


def test_of_the_alarms_that_stood_an_event_takes_the_one_that_names_it():
    [outcome] = evaluate(
        monitor_results((100, 900, "low_stockline"), (200, 900, "hanging")), [event(600, 630, "hanging")]
    ).events
    assert (outcome.fate, outcome.alarm.raised_at) == (EventFate.ALREADY_IN_ALARM, at(200))

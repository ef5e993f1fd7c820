"""Hours of the hearth that are written by hand, for tests that need no model."""

from datetime import timedelta

from tuyere.advice.hours import COURSE_H, KIND, AdviceReason, Course, HearthHour, HearthState, LeverState
from tuyere.messages.results import OutputDetail, OutputValue
from tuyere.plant.levers import Lever
from tuyere.storage import results


def hearth_hour(time, heat=1490.0, coal=40.0, **fields):
    """With `advice`, the hearth is cooling by 3 °C an hour. Otherwise it is steady."""
    is_cooling = bool(fields.get("advice"))
    expected = [(heat or 0) - 3 * is_cooling * hours for hours in range(1, COURSE_H + 1)]
    usual = {
        "state": HearthState.COOLING if is_cooling else HearthState.STEADY,
        "reason": AdviceReason.HEADING_COLD if is_cooling else AdviceReason.ON_COURSE,
        "band": (1475.0, 1495.0, 1515.0),
        "lead": "hot_metal_temperature",
        "cast_at": time - timedelta(minutes=20),
        "course": Course(expected, [x - 12 for x in expected], [x + 12 for x in expected], 0.4 if is_cooling else 0.02),
        "levers": {
            Lever.COAL: LeverState(coal, 0.0, 7.5, (3, 4), (30.0, 48.0), -10.5),
            Lever.BLAST_TEMPERATURE: LeverState(1180.0, 0.0, 0.26, (1, 2), (1100.0, 1220.0), 0.839),
            Lever.WIND: LeverState(5000.0, 0.0, -0.06, (1, 3), (4500.0, 5200.0), 0.044),
        },
        "flame_temperature": 2250.0,
        "flame_range": (2150.0, 2350.0),
    }
    return HearthHour(time=time, heat=heat, **usual | fields)


def store_hours(database, furnace, model_id, hours):
    found = []
    for hour in hours:
        values = {"heat": hour.heat, "coal_change": hour.advice.get(Lever.COAL, 0)}
        if hour.course:
            values |= {"forecast": hour.course.forecast, "chance_cold": hour.course.chance_cold}
        found += [
            OutputValue(furnace, KIND, hour.time, *each, model_id) for each in values.items() if each[1] is not None
        ]
        found.append(OutputDetail(furnace, KIND, hour.time, model_id, hour, is_notable=bool(hour.advice)))
    with database.begin() as connection:
        results.store(connection, found)

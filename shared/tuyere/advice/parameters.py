"""The hearth model's tuned numbers. They are stored with each model. What a plant may set is in `plant.levers`."""

from typing import Annotated

from pydantic import Field

from tuyere.advice.hours import COURSE_H, FORECAST_H
from tuyere.durations import HOUR
from tuyere.hearth.parameters import HearthParameters
from tuyere.parameter_types import Count, Duration, Factor, ParameterSection, Positive, Share


class AdviceParameters(ParameterSection):
    hearth: HearthParameters = HearthParameters()
    """How the level is found, as for the hearth's alarm."""
    oldest_cast: Duration = 6 * HOUR
    """If the casts have given no new value for this long, the hearth's state is not known."""
    oldest_second_cast: Duration = 10 * HOUR
    """Nor is it if the sample before the newest is this old. Old samples would outvote a first one after a gap."""

    newest_casts_h: Positive = 0.75
    """The newest samples show where the level is heading. Their weight fades over this long."""
    large_effect: Positive = 30
    """Beyond this many °C, a lever's changes count for less in the course. Such swings mostly answer an upset."""
    least_coal_share: Share = 0.15
    """At least this share of the coal's effect counts in the course, whatever the training data says."""
    least_late_share: Share = 0.5
    """From `aim_h` on, at least this share of every lever's effect counts.

    In training, operators had undone many changes by then, and the course is for none being made.
    """
    most_share: Factor = 2
    """No lever counts for more than this many times its effect."""
    ridge: Positive = 0.005
    """How far the course's weights are drawn towards those of the heat balance, or else towards 0."""

    low_wind: Share = 0.85
    """The wind is cut if it is under this share of its recent level."""
    low_coal: Share = 0.5
    """The injection is down if the coal is under this share of its recent level."""
    hanging_from: Factor = 1.12
    """The burden hangs if it resists the gas this many times as much as lately."""
    settling_h: Count = 3
    """After a stoppage, a cut of the wind or the coal, or a start, there is no advice for this many hours."""
    chilled_by: Positive = 90
    """When a cold hearth is this many °C under its target, coal is no cure."""
    likely_cold: Share = 0.05
    """With this chance of going cold, the hearth is cooling."""
    heading_from: Share = 0.5
    """It is also cooling, or warming, if the forecast is this far towards the band's edge."""
    near_from: Share = 0.7
    """Or if the level itself is this far."""
    steady_within: Share = 0.75
    """It is steady again once each of those is under this share of its limit."""

    aim_h: Annotated[int, Field(gt=FORECAST_H, le=COURSE_H)] = 5
    """Advice aims at the target this many hours on, when a change of coal has had time to act."""
    deadband: Positive = 0.4
    """No change is advised while the course is off target by less than this share of its band's half-width."""
    widest_deadband: Positive = 7
    """However uncertain the course is, the deadband is at most this many °C."""
    hot_deadband_factor: Factor = 1.25
    """A hot hearth does less harm than a cold one, so its deadband is wider."""
    blast_share: Share = 2 / 3
    """The share of a correction that the blast's moisture and temperature take, as far as they have room."""
    max_step_kg: Positive = 6
    """Unless it is set, the step of coal, wind and coke is at most this much fuel, in kg/t."""

"""The figures of a status model's fit."""

from collections.abc import Sequence
from datetime import tzinfo

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tuyere.evaluation import Allowances, Event
from tuyere.plant.states import GOOD_ABOVE, POOR_BELOW, WARNING_BELOW, Grade
from tuyere.reports import drawing
from tuyere.reports.downsampling import Floats
from tuyere.reports.drawing import days

GRADE_LIMITS = {GOOD_ABOVE: drawing.MUTED, POOR_BELOW: drawing.CAUTION, WARNING_BELOW: drawing.ALARM}
RECENT_H = 120
_HOUR_S = 3600


def course(index: pd.Series, events: Sequence[Event], zone: tzinfo) -> str:
    """The index by the hour and by the day, against the grades, under a lane for each kind of event there is."""
    times_s = _seconds(index.index)
    daily = index.rolling(24, center=True, min_periods=1).mean().where(index.notna())
    lanes = [
        (name, colour, chosen)
        for name, colour, is_fault in (("Events", drawing.EVENT, True), ("Stops", drawing.MUTED, False))
        if (chosen := [event for event in events if event.is_fault == is_fault])
    ]

    def draw(figure: Figure) -> None:
        *above, axes = figure.subplots(
            len(lanes) + 1, sharex=True, squeeze=False, height_ratios=[*(1 for _ in lanes), 14]
        ).flat
        figure.subplots_adjust(right=0.93, hspace=0.06)
        for lane, content in zip(above, lanes, strict=True):
            _lane(lane, *content)
        drawing.line(axes, times_s, index.to_numpy(float), _HOUR_S, drawing.RULE)
        drawing.line(axes, times_s, daily.to_numpy(float), _HOUR_S, drawing.INK)
        drawing.time_axis(axes, times_s[0], times_s[-1], zone)
        _grades(axes)

    return drawing.picture(draw, 3.4)


def forecast(held_out: pd.DataFrame, zone: tzinfo) -> tuple[pd.DataFrame, str]:
    """The last of the held-out hours, and their picture."""
    # A history can end with a few stray hours, which alone would show nothing.
    counts = held_out["actual"].rolling(f"{RECENT_H}h").count()
    end = counts.index[counts >= 0.8 * counts.max()][-1]
    recent = held_out.asfreq("h").loc[:end].tail(RECENT_H)
    times_s = _seconds(recent.index)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.fill_between(days(times_s), recent["low"], recent["high"], color=drawing.BAND, linewidth=0)
        for column, colour, style, width in (
            ("no_change", drawing.RULE, "-", 0.9),
            ("trailing_mean", drawing.MUTED, ":", 0.9),
            ("forecast", drawing.EXPECTED, "-", 1.5),
            ("actual", drawing.INK, "-", 1.3),
        ):
            drawing.line(axes, times_s, recent[column].to_numpy(float), _HOUR_S, colour, style, width)
        drawing.time_axis(axes, times_s[0], times_s[-1], zone)
        axes.yaxis.set(major_locator=MaxNLocator(7, steps=[1, 2, 2.5, 5, 10]), major_formatter=drawing.tick_label)

    return recent, drawing.picture(draw, 2.5)


def scree(eigenvalues: Floats, kept: int) -> str:
    numbers = np.arange(1, len(eigenvalues) + 1)

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        figure.subplots_adjust(bottom=0.2)
        axes.axhline(1, color=drawing.MUTED, linestyle="--", linewidth=0.7)
        axes.plot(numbers, eigenvalues, "o-", color=drawing.INK, markerfacecolor="white", clip_on=False)
        axes.plot(numbers[:kept], eigenvalues[:kept], "o", color=drawing.INK)
        for number, value in zip(numbers[:kept], eigenvalues, strict=False):
            axes.annotate(f"{value:.2f}", (number, value), xytext=(5, 5), textcoords="offset points")
        axes.set(xticks=numbers, xlabel="Component", ylabel="Eigenvalue", ylim=(0, 1.15 * eigenvalues[0]))

    return drawing.picture(draw, 2.4)


def _lane(axes: Axes, name: str, colour: str, events: Sequence[Event]) -> None:
    spans = days([(event.start.timestamp(), Allowances().end_of(event).timestamp()) for event in events])
    axes.axhline(0, color=drawing.GRID, linewidth=0.6, zorder=0)
    axes.broken_barh([(start, end - start) for start, end in spans], (-1, 2), color=colour, linewidth=0.8)
    axes.set_yticks([0], [name])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _grades(axes: Axes) -> None:
    for limit, colour in GRADE_LIMITS.items():
        axes.axhline(limit, color=colour, linestyle="--", linewidth=0.8)
    low, high = axes.get_ylim()
    low, high = axes.set_ylim(min(low, min(GRADE_LIMITS) - 50), max(high, max(GRADE_LIMITS) + 50))
    edges = np.array([high, *GRADE_LIMITS, low])
    for grade, middle in zip(Grade, (edges[:-1] + edges[1:]) / 2, strict=True):
        axes.text(1.008, middle, grade.capitalize(), transform=axes.get_yaxis_transform(), va="center")
    axes.yaxis.set(major_formatter=drawing.tick_label)


def _seconds(times: pd.Index) -> Floats:
    return np.array([time.timestamp() for time in times])

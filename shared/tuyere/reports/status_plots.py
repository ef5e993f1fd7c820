"""The figures of the status report. Each is returned as a `data:` URL."""

from collections.abc import Sequence
from datetime import tzinfo

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tuyere.durations import HOUR
from tuyere.evaluation import Allowances, Event
from tuyere.plant.states import GOOD_ABOVE, POOR_BELOW, WARNING_BELOW, Grade
from tuyere.reports import drawing
from tuyere.reports.downsampling import Floats

GRADE_LIMITS = {GOOD_ABOVE: drawing.MUTED, POOR_BELOW: drawing.CAUTION, WARNING_BELOW: drawing.ALARM}
_RECENT_HOURS = 120
_STEP_S = HOUR.total_seconds()


def plot_index(index: pd.Series, events: Sequence[Event], zone: tzinfo) -> str:
    """Plot the hourly index and its daily mean against the grades, with any faults and stops above."""
    times_s = drawing.to_seconds(index.index)
    daily = index.rolling(24, center=True, min_periods=1).mean().where(index.notna())
    lanes = {}
    for name, colour, is_fault in ("Events", drawing.EVENT, True), ("Stops", drawing.MUTED, False):
        if periods := [(event.start, Allowances().end_of(event)) for event in events if event.is_fault == is_fault]:
            lanes[name] = (drawing.to_spans(periods), colour)
    with drawing.new_figure(3.4) as figure:
        if lanes:
            top, axes = figure.subplots(2, sharex=True, height_ratios=[len(lanes), 14])
            drawing.lanes(top, lanes, times_s[0], times_s[-1])
        else:
            axes = figure.subplots()
        figure.subplots_adjust(right=0.93, hspace=0.06)
        drawing.line(axes, times_s, index.to_numpy(float), _STEP_S, drawing.RULE)
        drawing.line(axes, times_s, daily.to_numpy(float), _STEP_S, drawing.INK)
        drawing.time_axis(axes, times_s[0], times_s[-1], zone)
        _draw_grades(axes)
        return drawing.to_data_url(figure)


def plot_forecast(held_out: pd.DataFrame, zone: tzinfo) -> tuple[pd.DataFrame, str]:
    """Plot the last of the held-out hours. Return those hours too."""
    # A history can end with a few isolated hours, which alone would show nothing.
    counts = held_out["actual"].rolling(f"{_RECENT_HOURS}h").count()
    end = counts.index[counts >= 0.8 * counts.max()][-1]
    recent = held_out.asfreq("h").loc[:end].tail(_RECENT_HOURS)
    times_s = drawing.to_seconds(recent.index)
    with drawing.new_figure(2.5) as figure:
        axes = figure.subplots()
        axes.fill_between(drawing.to_days(times_s), recent["low"], recent["high"], color=drawing.BAND, linewidth=0)
        for column, colour, style, width in (
            ("no_change", drawing.RULE, "-", 0.9),
            ("trailing_mean", drawing.MUTED, ":", 0.9),
            ("forecast", drawing.EXPECTED, "-", 1.5),
            ("actual", drawing.INK, "-", 1.3),
        ):
            drawing.line(axes, times_s, recent[column].to_numpy(float), _STEP_S, colour, style, width)
        drawing.time_axis(axes, times_s[0], times_s[-1], zone)
        axes.yaxis.set(major_locator=MaxNLocator(7, steps=[1, 2, 2.5, 5, 10]), major_formatter=drawing.tick_label)
        return recent, drawing.to_data_url(figure)


def plot_scree(eigenvalues: Floats, kept: int) -> str:
    numbers = np.arange(1, len(eigenvalues) + 1)
    with drawing.new_figure(2.4) as figure:
        axes = figure.subplots()
        figure.subplots_adjust(bottom=0.2)
        axes.axhline(1, color=drawing.MUTED, linestyle="--", linewidth=0.7)
        axes.plot(numbers, eigenvalues, "o-", color=drawing.INK, markerfacecolor="white", clip_on=False)
        axes.plot(numbers[:kept], eigenvalues[:kept], "o", color=drawing.INK)
        for number, value in enumerate(eigenvalues[:kept], 1):
            axes.annotate(f"{value:.2f}", (number, value), xytext=(5, 5), textcoords="offset points")
        axes.set(xticks=numbers, xlabel="Component", ylabel="Eigenvalue", ylim=(0, 1.15 * eigenvalues[0]))
        return drawing.to_data_url(figure)


def _draw_grades(axes: Axes) -> None:
    for limit, colour in GRADE_LIMITS.items():
        axes.axhline(limit, color=colour, linestyle="--", linewidth=0.8)
    low, high = axes.get_ylim()
    low, high = axes.set_ylim(min(low, WARNING_BELOW - 50), max(high, GOOD_ABOVE + 50))
    edges = np.array([high, *GRADE_LIMITS, low])
    for grade, middle in zip(Grade, (edges[:-1] + edges[1:]) / 2, strict=True):
        axes.text(1.008, middle, grade.capitalize(), transform=axes.get_yaxis_transform(), va="center")
    axes.yaxis.set(major_formatter=drawing.tick_label)

"""The figures of the fault monitor's back-test."""

from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from tuyere.evaluation import Evaluation, MatchRole
from tuyere.evaluation.trace import Trace
from tuyere.hearth.band import HEARTH_TAGS
from tuyere.messages.results import Alarm
from tuyere.plant.conditions import HEARTH_CONDITIONS
from tuyere.plant.config import Plant
from tuyere.plant.states import State
from tuyere.reports import drawing
from tuyere.reports.close_ups import CloseUp
from tuyere.reports.downsampling import PLOT_COLUMNS, Floats, find_gaps, merge_spans
from tuyere.reports.drawing import days

Span = tuple[datetime, datetime]
_MOST_STRETCHES = 8
_LONGEST_TITLE = 90
_HIGHEST_LEVEL = 3
_CROWDED = "#8b939c"  # months of steps fill the plot, and in black would hide the limit


def stretches(trace: Trace) -> list[Span]:
    """The periods with data. Files from months apart would be slivers on one time axis."""
    times_s, step_s = trace.times_s[~trace.is_in(State.STALE)], trace.step.total_seconds()
    if len(times_s) < 2:
        return []
    gaps = np.diff(times_s)
    longest = np.sort(np.argsort(gaps)[1 - _MOST_STRETCHES :])
    cuts = longest[gaps[longest] > max(86_400, 3 * step_s, len(times_s) * step_s / 4)] + 1
    return [
        (datetime.fromtimestamp(part[0] - step_s, UTC), datetime.fromtimestamp(part[-1], UTC))
        for part in np.split(times_s, cuts)
    ]


@dataclass(frozen=True)
class Plots:
    evaluation: Evaluation
    plant: Plant
    casts: pd.DataFrame | None = None

    def overview(self, span: Span) -> str:
        has_level = self.evaluation.trace.has_caution_level
        heights = [1.1, 1.9, 1.4] if has_level else [1.0, 1.9]

        def draw(figure: Figure) -> None:
            lanes, *panels = figure.subplots(
                len(heights), sharex=True, height_ratios=heights, gridspec_kw={"hspace": 0.28}
            )
            self._lanes(lanes, span)
            self._statistic(panels[0], span, scaled_to=slice(None))
            if has_level:
                self._caution_level(panels[1], span)
            for axes in panels:
                self._shade(axes, span)

        return drawing.picture(draw, sum(heights))

    def close_up(self, close_up: CloseUp) -> str:
        """The casts for an event of the hearth, and otherwise D² with its leading signals."""
        casts = self._casts_of(close_up)
        return self._casts_close_up(close_up, casts) if casts else self._signals_close_up(close_up)

    def _casts_of(self, close_up: CloseUp) -> dict[str, pd.Series]:
        """The valid samples by tag, if the log or else the alarm says that the event was the hearth's."""
        alarm = self._alarm_of(close_up)
        named = close_up.event.condition or (alarm and alarm.diagnosis and alarm.diagnosis.condition)
        if self.casts is None or named not in HEARTH_CONDITIONS:
            return {}
        near = self.casts[(self.casts.index >= close_up.start) & (self.casts.index <= close_up.end)]
        tags = [self.plant.tag(name) for name in HEARTH_TAGS if name in near]
        valid = {tag.name: near[tag.name][near[tag.name].between(tag.low, tag.high)] for tag in tags}
        return {name: samples for name, samples in valid.items() if len(samples)}

    def _alarm_of(self, close_up: CloseUp) -> Alarm | None:
        return next((outcome.alarm for outcome in self.evaluation.events if outcome.event == close_up.event), None)

    def _casts_close_up(self, close_up: CloseUp, casts: dict[str, pd.Series]) -> str:
        span = close_up.start, close_up.end
        alarm = self._alarm_of(close_up)
        evidence = alarm.diagnosis.evidence if alarm and alarm.diagnosis else []
        clues = {clue.tag: clue for clue in evidence}
        heights = [0.85, *[1.2] * len(casts)]

        def draw(figure: Figure) -> None:
            lanes, *panels = figure.subplots(
                len(heights), sharex=True, height_ratios=heights, gridspec_kw={"hspace": 0.42}
            )
            self._lanes(lanes, span)
            drawing.time_axis(panels[0], span[0].timestamp(), span[1].timestamp(), ZoneInfo(self.plant.time_zone))
            for axes, (name, samples) in zip(panels, casts.items(), strict=True):
                self._label(axes, name)
                if (clue := clues.get(name)) and clue.band:
                    axes.axhline(clue.usual, color=drawing.EXPECTED)
                    for limit in clue.band:
                        axes.axhline(limit, color=drawing.ALARM, linestyle="--")
                shown = samples.iloc[:: len(samples) // PLOT_COLUMNS + 1]
                axes.plot(days([time.timestamp() for time in shown.index]), shown.to_numpy(), ".", color=drawing.INK)
                self._shade(axes, span)

        return drawing.picture(draw, 1.1 * sum(heights) + 0.3)

    def _label(self, axes: Axes, name: str) -> None:
        tag = self.plant.tag(name)
        axes.set_title(tag.label[:_LONGEST_TITLE] + (f", {tag.unit}" if tag.unit else ""))
        axes.yaxis.set(major_locator=MaxNLocator(4, steps=[1, 2, 5, 10]), major_formatter=drawing.tick_label)

    def _signals_close_up(self, close_up: CloseUp) -> str:
        span, step_s = (close_up.start, close_up.end), self.evaluation.trace.step.total_seconds()
        has_level = self.evaluation.trace.has_caution_level
        measures = 2 if has_level else 1
        heights = [0.85, *[1] * (measures + len(close_up.signals))]

        def draw(figure: Figure) -> None:
            lanes, *panels = figure.subplots(
                len(heights), sharex=True, height_ratios=heights, gridspec_kw={"hspace": 0.42}
            )
            self._lanes(lanes, span)
            self._statistic(panels[0], span, scaled_to=self.evaluation.trace.rows(*span))
            if has_level:
                self._caution_level(panels[1], span)
            for axes, (name, course) in zip(panels[measures:], close_up.signals.items(), strict=True):
                self._label(axes, name)
                drawing.line(axes, course.times_s, course.expected, step_s, drawing.EXPECTED)
                drawing.line(axes, course.times_s, course.actual, step_s, drawing.INK)
            for axes in panels:
                self._shade(axes, span)

        return drawing.picture(draw, 1.1 * sum(heights) + 0.3)

    def _statistic(self, axes: Axes, span: Span, scaled_to: slice) -> None:
        """D² and its limit, on a scale that holds the rows `scaled_to`."""
        trace, step_s = self.evaluation.trace, self.evaluation.trace.step.total_seconds()
        rows = trace.rows(*span)
        axes.set_title("D²")
        drawing.time_axis(axes, span[0].timestamp(), span[1].timestamp(), ZoneInfo(self.plant.time_zone))
        if not trace.is_judged(rows).any():
            axes.set_yticks([])
            return
        statistic, limit = trace.statistic[rows], trace.limit[rows]
        # Some methods' D² comes as near to zero as it likes, which a logarithm would make the main thing to see.
        floor = max(np.nanmin(limit) / 100, 1e-12)
        ink = drawing.INK if len(statistic) < 10 * PLOT_COLUMNS else _CROWDED
        drawing.line(axes, trace.times_s[rows], np.maximum(statistic, floor), step_s, ink)
        drawing.line(axes, trace.times_s[rows], limit, step_s, drawing.ALARM, "--")
        axes.set_yscale("log")
        shown = np.maximum(np.concatenate([trace.statistic[scaled_to], limit]), floor)
        low, high = axes.set_ylim(np.nanmin(shown) / 1.3, np.nanmax(shown) * 1.3)
        axes.yaxis.set(
            major_locator=LogLocator(numticks=5) if high > 30 * low else MaxNLocator(4),
            major_formatter=drawing.tick_label,
            minor_locator=NullLocator(),
        )

    def _caution_level(self, axes: Axes, span: Span) -> None:
        trace = self.evaluation.trace
        rows = trace.rows(*span)
        # A fault takes the level far above 1, and would flatten the rise before it.
        levels = np.minimum(trace.caution_level[rows], _HIGHEST_LEVEL)
        axes.set_title("Caution level")
        drawing.line(axes, trace.times_s[rows], levels, trace.step.total_seconds(), drawing.INK)
        axes.axhline(1, color=drawing.CAUTION, linestyle="--")
        axes.set_ylim(0, 1.05 * _HIGHEST_LEVEL)
        axes.set_yticks(range(_HIGHEST_LEVEL + 1), [*map(str, range(_HIGHEST_LEVEL)), f"≥{_HIGHEST_LEVEL}"])

    def _lanes(self, axes: Axes, span: Span) -> None:
        """Events, alarms, cautions and blind time as bars, each wide enough to be seen."""
        trace, start_s, end_s = self.evaluation.trace, span[0].timestamp(), span[1].timestamp()
        rows = trace.rows(*span)
        last = (trace.span or span)[1]
        cautions = [(each.raised_at, each.ended_at or last) for each in trace.cautions]
        alarms = {
            false: [
                (each.alarm.raised_at, each.alarm.ended_at or last)
                for each in self.evaluation.alarms
                if (each.role is MatchRole.FALSE) == false
            ]
            for false in (False, True)
        }
        blind = find_gaps(trace.times_s[rows][trace.is_judged(rows)], trace.step.total_seconds(), start_s, end_s)
        lanes = {
            "Events": (_seconds(list(self._faults(span).values())), drawing.EVENT),
            "Alarms": (_seconds(alarms[False]), drawing.ALARM),
            "False alarms": (_seconds(alarms[True]), drawing.ALARM),
            "Cautions": (_seconds(cautions), drawing.CAUTION),
            "Not judged": (blind, drawing.RULE),
        }
        if not trace.has_caution_level:
            del lanes["Cautions"]
        for place, (spans, colour) in enumerate(lanes.values()):
            spans = spans[(spans[:, 1] >= start_s) & (spans[:, 0] <= end_s)]
            bars = [(start, end - start) for start, end in days(merge_spans(spans, (end_s - start_s) / PLOT_COLUMNS))]
            axes.axhline(place, color=drawing.GRID, linewidth=0.6, zorder=0)
            axes.broken_barh(bars, (place - 0.28, 0.56), color=colour, linewidth=0.8)
        axes.set_yticks(range(len(lanes)), list(lanes))
        axes.set_ylim(len(lanes) - 0.5, -0.5)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

        free = span[0]
        for number, (start, _) in self._faults(span).items():
            if (place_at := max(start, span[0])) >= free:  # numbers that would collide are left to the table
                axes.text(float(days(place_at.timestamp())), -0.55, str(number), color=drawing.EVENT, weight="bold")
                free = place_at + (span[1] - span[0]) / 40

    def _shade(self, axes: Axes, span: Span) -> None:
        for start, end in days(_seconds(list(self._faults(span).values()))):
            axes.axvspan(start, end, color=drawing.EVENT, alpha=0.1, linewidth=0)

    def _faults(self, span: Span) -> dict[int, Span]:
        """Those within the span, by their number in the table of events."""
        end_of = self.evaluation.allowances.end_of
        return {
            number: (event.start, end_of(event))
            for number, event in enumerate((outcome.event for outcome in self.evaluation.events), 1)
            if event.is_fault and event.start <= span[1] and end_of(event) >= span[0]
        }


def _seconds(spans: list[Span]) -> Floats:
    return np.array([[time.timestamp() for time in span] for span in spans]).reshape(-1, 2)

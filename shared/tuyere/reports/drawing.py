"""The style of the reports' figures, and the drawing that they share."""

import base64
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, tzinfo

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from tuyere.durations import DAY
from tuyere.reports.downsampling import PLOT_COLUMNS, Floats, downsample, merge_spans

DAY_S = DAY.total_seconds()

# As in page.css. Grey is for the usual, and colour for the abnormal.
INK = "#20252a"
MUTED = "#565e67"
RULE = "#aab0b7"
GRID = "#e0e3e6"
ALARM = "#b9151b"
CAUTION = "#c98a00"
EVENT = "#2a6496"
EXPECTED = "#2fa39a"
BAND = "#e2f2f1"
_WIDTH_INCHES = 10
_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, and has fonts for every script
    "svg.hashsalt": "tuyere",  # the same figure gives the same bytes
    "text.parse_math": False,  # a tag may hold `$`
    "font.size": 9,
    "font.sans-serif": ["Liberation Sans", "Arial", "DejaVu Sans"],
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.titlepad": 4,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "lines.linewidth": 0.9,
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_TICKS = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
_FIRST_TICKS = ["", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]


@contextmanager
def new_figure(height_inches: float) -> Iterator[Figure]:
    """Start a figure. The style holds only inside the block, so draw it and call `to_data_url` there."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(_WIDTH_INCHES, height_inches))
        # Fixed margins line up the time axes of all the figures on a page.
        figure.subplots_adjust(left=0.085, right=0.975, top=1 - 0.2 / height_inches, bottom=0.3 / height_inches)
        yield figure


def to_data_url(figure: Figure) -> str:
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(_NOT_XML.sub("", svg.getvalue()).encode()).decode()


def to_seconds(times: Iterable[datetime]) -> Floats:
    return np.array([time.timestamp() for time in times])


def to_spans(periods: Iterable[tuple[datetime, datetime]]) -> Floats:
    """Return a row of two Unix times for each period."""
    return np.array([to_seconds(period) for period in periods]).reshape(-1, 2)


def to_days(times_s: ArrayLike) -> Floats:
    """Convert Unix times to positions on a time axis."""
    return np.asarray(np.divide(times_s, DAY_S))


def time_axis(axes: Axes, start_s: float, end_s: float, zone: tzinfo) -> None:
    locator = AutoDateLocator(tz=zone, minticks=4, maxticks=11)  # type: ignore[no-untyped-call]
    labels = ConciseDateFormatter(locator, zone, _TICKS, zero_formats=_FIRST_TICKS, show_offset=False)  # type: ignore[no-untyped-call]
    axes.set_xlim(*to_days([start_s, end_s]))
    axes.xaxis.set(major_locator=locator, major_formatter=labels)


def tick_label(value: float, _position: int | None = None) -> str:
    """Write the number in full, since a multiplier above the axis is easily overlooked.

    >>> tick_label(12500.0), tick_label(0.1 + 0.2), tick_label(3e9)
    ('12,500', '0.3', '3e+09')
    """
    return f"{value:,.6g}".replace("-", "−")


def line(
    axes: Axes,
    times_s: Floats,
    values: Floats,
    step_s: float,
    colour: str,
    style: str = "-",
    width: float | None = None,
) -> None:
    """Draw a series of any length, with its peaks and its gaps."""
    times_s, values = downsample(times_s, values, step_s)
    missing = np.isnan(np.pad(values, 1, constant_values=np.nan))
    isolated = ~missing[1:-1] & missing[:-2] & missing[2:]  # a line needs two points
    axes.plot(to_days(times_s), values, color=colour, linestyle=style, linewidth=width)
    axes.plot(to_days(times_s[isolated]), values[isolated], ".", color=colour, markersize=2)


def lanes(axes: Axes, spans_and_colours: Mapping[str, tuple[Floats, str]], start_s: float, end_s: float) -> None:
    """Draw a labelled row of bars for each set of spans. Even the shortest bar is wide enough to be seen."""
    for row, (spans, colour) in enumerate(spans_and_colours.values()):
        visible = spans[(spans[:, 1] >= start_s) & (spans[:, 0] <= end_s)]
        bars = to_days(merge_spans(visible, (end_s - start_s) / PLOT_COLUMNS))
        axes.axhline(row, color=GRID, linewidth=0.6, zorder=0)
        axes.broken_barh([(start, end - start) for start, end in bars], (row - 0.28, 0.56), color=colour, linewidth=0.8)
    axes.set_yticks(range(len(spans_and_colours)), list(spans_and_colours))
    axes.set_ylim(len(spans_and_colours) - 0.5, -0.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

"""The look of every report's figures, and how one gets into a page."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from datetime import tzinfo

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from tuyere.reports.downsampling import downsample

# As in page.css. Grey is for the usual, and colour for the abnormal.
INK, MUTED, RULE, ALARM, CAUTION, EVENT = "#20252a", "#565e67", "#aab0b7", "#b9151b", "#c98a00", "#2a6496"
EXPECTED, BAND, GRID = "#2fa39a", "#e2f2f1", "#e0e3e6"
WIDTH_INCHES = 10
_STYLE = {
    "svg.fonttype": "none",  # the browser sets the text, and has fonts for every script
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


def picture(draw: Callable[[Figure], None], height_inches: float) -> str:
    """What `draw` puts on a figure, as the address of an image that holds it whole."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure, svg = Figure(figsize=(WIDTH_INCHES, height_inches)), io.StringIO()
        # Fixed margins line up the time axes of all the figures on a page.
        figure.subplots_adjust(left=0.085, right=0.975, top=1 - 0.2 / height_inches, bottom=0.3 / height_inches)
        draw(figure)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(_NOT_XML.sub("", svg.getvalue()).encode()).decode()


def days(times_s: ArrayLike) -> NDArray[np.float64]:
    """Unix times as positions on a time axis."""
    return np.asarray(np.divide(times_s, 86_400))


def time_axis(axes: Axes, start_s: float, end_s: float, zone: tzinfo) -> None:
    locator = AutoDateLocator(tz=zone, minticks=4, maxticks=11)  # type: ignore[no-untyped-call]
    labels = ConciseDateFormatter(locator, zone, _TICKS, zero_formats=_FIRST_TICKS, show_offset=False)  # type: ignore[no-untyped-call]
    axes.set_xlim(*days([start_s, end_s]))
    axes.xaxis.set(major_locator=locator, major_formatter=labels)


def tick_label(value: float, _place: int | None = None) -> str:
    """In full, since a multiplier above the axis is easily overlooked.

    >>> tick_label(12500.0), tick_label(0.1 + 0.2), tick_label(3e9)
    ('12,500', '0.3', '3e+09')
    """
    return f"{value:,.6g}".replace("-", "−")


def line(
    axes: Axes,
    times_s: NDArray[np.float64],
    values: NDArray[np.float64],
    step_s: float,
    colour: str,
    style: str = "-",
    width: float | None = None,
) -> None:
    """Draw a series of any length, with its peaks and its gaps."""
    times_s, values = downsample(times_s, values, step_s)
    unknown = np.isnan(np.pad(values, 1, constant_values=np.nan))
    alone = ~unknown[1:-1] & unknown[:-2] & unknown[2:]  # a line needs two points
    axes.plot(days(times_s), values, color=colour, linestyle=style, linewidth=width)
    axes.plot(days(times_s[alone]), values[alone], ".", color=colour, markersize=2)

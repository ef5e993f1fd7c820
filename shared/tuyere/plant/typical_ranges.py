"""Detecting a wrong unit from the size of values, by comparing them with the `usual` range of their tag."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tuyere.plant.tag_types import Tag
from tuyere.plant.units import conversion

# The rest of a sample may be a stoppage or a broken sensor.
_MIN_USUAL_SHARE = 0.25

# Units common enough to be guessed. A unit of nearly the same size, as kgf/cm² is to bar, must be stated.
_COMMON_UNITS = {
    "Nm³/min": ("Nm³/h", "kNm³/h", "1e4 m³/h", "scfm", "kscfm"),
    "Nm³/h": ("Nm³/min", "kNm³/h", "1e4 m³/h", "scfm"),
    "m³/h": ("m³/min", "L/min", "gpm"),
    "kPa": ("bar", "MPa", "mbar", "Pa", "psi"),
    "°C": ("°F",),
    "%": ("fraction", "ppm"),
    "m": ("cm", "mm", "ft", "in"),
    "m/s": ("ft/s",),
    "t": ("kg", "lb"),
    "t/h": ("kg/h", "t/d"),
    "kg/t": ("lb/NT",),
    "Nm³/(min·kPa)": ("Nm³/(h·kPa)", "Nm³/(min·bar)"),
    "MJ/h": ("GJ/h", "MW", "kW"),
    "kJ/s": ("J/s", "kgf·m/s"),
}
_RARE_UNITS = {"°C": ("K",)}


def describe_unusual_values(tag: Tag, unit: str | None, values: Sequence[float]) -> str | None:
    """Say in one line why values in `unit` (None for the tag's own) do not fit the tag. None if they do.

    Zeros and blanks are ignored. A plant's own tag is judged by its valid range. Raises InputError if the unit
    cannot be converted.

    >>> describe_unusual_values(Tag("p", "Blast pressure", "kPa", usual=(80, 600)), None, [3.1, 0, 3.0, 3.2])
    'about 3.1 kPa is not a usual blast pressure; is it in bar?'
    """
    unit = unit or tag.unit
    if (logged := nonzero_median(values)) is None or usual_level(tag, unit, values) is not None:
        return None
    amount = f"{format_rounded(logged)} {unit}".strip()
    fitting = fitting_units(tag, values)
    cure = f"is it in {' or '.join(fitting)}?" if fitting else "check the mapping, the unit and the instrument"
    return f"about {amount} is not a usual {tag.label[:1].lower()}{tag.label[1:]}; {cure}"


def fitting_units(tag: Tag, values: Sequence[float]) -> list[str]:
    """Return the likely units in which the values would be usual for the tag."""
    for units in ((tag.unit, *_COMMON_UNITS.get(tag.unit, ())), _RARE_UNITS.get(tag.unit, ())):
        if fitting := [unit for unit in units if usual_level(tag, unit, values) is not None]:
            return fitting
    return []


def likely_units(tag: Tag) -> tuple[str, ...]:
    """Return the other units in which plants log the tag."""
    return *_COMMON_UNITS.get(tag.unit, ()), *_RARE_UNITS.get(tag.unit, ())


def usual_level(tag: Tag, unit: str, values: Sequence[float]) -> float | None:
    """Return the median, in the tag's unit, of the values that are usual for it. None if too few are."""
    scale, offset = conversion(unit, tag.unit)
    low, high = tag.usual or (tag.low, tag.high)
    logged = _finite_nonzero(values)
    usual = logged[(logged >= (low - offset) / scale) & (logged <= (high - offset) / scale)]
    if len(usual) < max(_MIN_USUAL_SHARE * len(logged), 1):
        return None
    return float(np.median(usual)) * scale + offset


def nonzero_median(values: Sequence[float]) -> float | None:
    """Return the median of the values other than zeros and blanks, if there are any."""
    nonzero = _finite_nonzero(values)
    return float(np.median(nonzero)) if len(nonzero) else None


def format_rounded(value: float) -> str:
    """Format a number with three significant digits.

    >>> format_rounded(312_345.6), format_rounded(0.031234)
    ('312,000', '0.0312')
    """
    return f"{float(f'{value:.3g}'):,.12g}"


def _finite_nonzero(values: Sequence[float]) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=np.float64)
    return array.compress(np.isfinite(array) & (array != 0))

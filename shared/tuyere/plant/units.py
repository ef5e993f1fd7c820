"""Conversion from the units plants log to the unit each tag is kept in. Pressures are gauge."""

import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from tuyere.errors import InputError, listing
from tuyere.plant.tags import TAGS


class Conversion(NamedTuple):
    """kept = logged × scale + offset"""

    scale: float = 1.0
    offset: float = 0.0


_SCF = 0.3048**3 * 273.15 / 288.706  # Nm³ in a standard cubic foot, which is measured at 60 °F

# Blast and oxygen meters report normal cubic metres whether or not the label says so.
_GAS_PER_HOUR = {
    "Nm³/h": 1,
    "m³/h": 1,
    "Nm³/min": 60,
    "m³/min": 60,
    "kNm³/h": 1e3,
    "1e4 m³/h": 1e4,
    "Nm³/s": 3600,
    "scfm": 60 * _SCF,
    "kscfm": 60e3 * _SCF,
    "scfh": _SCF,
}
_OTHER_UNITS: dict[str, dict[str, float | Conversion]] = {
    "Nm³/min": {unit: factor / 60 for unit, factor in _GAS_PER_HOUR.items()},
    "Nm³/h": {**_GAS_PER_HOUR},
    "m³/h": {"t/h": 1, "m³/min": 60, "L/s": 3.6, "L/min": 0.06, "gpm": 0.2271247},
    "kPa": {
        "Pa": 1e-3,
        "MPa": 1e3,
        "bar": 100,
        "mbar": 0.1,
        "kgf/cm²": 98.0665,
        "psi": 6.894757,
        "hPa": 0.1,
        "gf/cm²": 0.0980665,
        "mmH₂O": 0.00980665,
        "inH₂O": 0.2490889,
    },
    "°C": {"K": Conversion(1, -273.15), "°F": Conversion(5 / 9, -160 / 9)},
    "%": {"fraction": 100, "ppm": 1e-4},
    "m": {"cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254},
    "m/s": {"ft/s": 0.3048},
    "t": {"kg": 1e-3, "lb": 0.45359237e-3},
    "t/h": {"kg/h": 1e-3, "kg/min": 0.06, "kg/s": 3.6, "t/d": 1 / 24},
    "kg/t": {"lb/NT": 0.5},
    "Nm³/t": {"m³/t": 1},
    "Nm³/(min·kPa)": {
        "m³/(min·kPa)": 1,
        "Nm³/(h·kPa)": 1 / 60,
        "100 m³/(h·kPa)": 100 / 60,
        "Nm³/(min·bar)": 0.01,
        "Nm³/(h·bar)": 1 / 6000,
    },
    "MJ/h": {
        "GJ/h": 1e3,
        "kW": 3.6,
        "MW": 3600,
        "Gcal/h": 4186.8,
        "Mcal/h": 4.1868,
        "10 MJ/h": 10,
        "MMBtu/h": 1055.056,
    },
    "g/Nm³": {"kg/Nm³": 1e3, "g/kg": 1.293, "gr/scf": 0.06479891 / _SCF},
    "m/min": {"Nm³/(min·m²)": 1, "Nm³/(m²·min)": 1},
    "MJ/t": {"GJ/t": 1e3, "kJ/kg": 1, "Mcal/t": 4.1868},
    "kJ/s": {"kW": 1, "J/s": 1e-3, "kgf·m/s": 0.00980665},
}

# Applied in order, to lower-case text without spaces or brackets.
_SPELLINGS = {
    r"立方米": "m3",
    r"小时": "h",
    r"吨": "t",
    r"^(°|o|\u030a|deg(rees?)?|grad)?([cfk])$": r"\3",
    r"^(celsius|摄氏度)$": "c",
    r"^(wt|vol|mass|mol|gew)-?%$|^%(wt|vol|v/v|w/w)$|^(percent|pct)$": "%",
    r"^[x×]?(104|1e4|10000|万)n?m3": "1e4m3",
    r"^[x×]?(103|1e3|1000|千|k)n?m3": "km3",
    r"nm3|m3n|mn3|m3stp": "m3",
    r"^(m3/(h|min))(in|stp)$": r"\1",  # "i. N." is German for normal
    r"/(hr|hour|std)\b": "/h",
    r"/sec$": "/s",
    r"/day$": "/d",
    r"^tp([hd])$": r"t/\1",
    r"^tonnes?\b": "t",
    r"/(thm|tre|tfe|tonne)$": "/t",
    r"/nthm$": "/nt",
    r"^(k?g)f(?=/cm2|m/s)": r"\1",
    r"^(mm|in)(wc|wg|ws|aq)$": r"\1h2o",
    r"(pa|bar|psi|cm2)[gü]$": r"\1",  # "barg" only says that the pressure is gauge
    r"(/[^/]*)/": r"\1",  # t/m³/d is t/(m³·d)
}


def conversion(logged: str, kept: str) -> Conversion:
    """Return how to turn values in the `logged` unit into the `kept` one. Raises InputError if there is no way.

    >>> conversion("BAR", "kPa")
    Conversion(scale=100, offset=0.0)
    """
    choices = {kept: 1.0, **_OTHER_UNITS.get(kept, {})}
    for unit, factor in choices.items():
        if _normalise(unit) == _normalise(logged):
            if unit in ("MPa", "MW") and unit.replace("M", "m") in logged:  # here letter case is a factor of 10⁹
                raise InputError(f"cannot convert {logged!r} to {kept}: m is milli; write {unit} if mega is meant")
            return factor if isinstance(factor, Conversion) else Conversion(factor)
    raise InputError(f"cannot convert {logged!r} to {kept}; use one of {listing(choices, 12)}")


@lru_cache(1000)
def conversion_between(logged: str, wanted: str) -> Conversion | None:
    """Return the conversion between two logged units, if they measure the same quantity.

    >>> conversion_between("MPa", "bar"), conversion_between("MPa", "°C")
    (Conversion(scale=10.0, offset=0.0), None)
    """
    if logged == wanted:
        return Conversion()
    for kept in _OTHER_UNITS:
        with suppress(InputError):
            source = conversion(logged, kept)
            target = conversion(wanted, kept)
            return Conversion(source.scale / target.scale, (source.offset - target.offset) / target.scale)
    return None


def is_same_unit(unit: str, other: str) -> bool:
    """
    >>> is_same_unit("g/m3", "g/Nm³"), is_same_unit("t/d", "t/h")
    (True, False)
    """
    return conversion_between(unit, other) == Conversion()


def can_convert(unit: str, tag: str) -> bool:
    with suppress(InputError):
        conversion(unit, TAGS[tag].unit)
        return True
    return False


@lru_cache(1000)
def is_unit(text: str) -> bool:
    """Whether any known tag can be logged in this unit."""
    return any(can_convert(text, tag) for tag in {tag.unit: name for name, tag in TAGS.items() if tag.unit}.values())


@lru_cache(1000)
def _normalise(unit: str) -> str:
    plain = re.sub(r"[\s^·⋅•*()]|\.(?!\d)", "", unicodedata.normalize("NFKC", unit)).casefold()
    for spelling, usual in _SPELLINGS.items():
        plain = re.sub(spelling, usual, plain)
    return plain

"""How dates and clocks are written, and the order of day and month."""

import re
from datetime import date

import numpy as np

from tuyere.errors import InputError, option
from tuyere.plant.date_order import DateOrder
from tuyere.tables.grid import quote

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?a:(?:{'|'.join(_MONTHS)})[a-z]{{0,6}})"
_YEAR = r"(?:\d{4}|\d\d)"
_DATE = (
    rf"\d{{4}}[-/.年](?:\d\d?|{_MONTH})[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.]{_YEAR}"
    rf"|\d\d?[-/. ]{{0,2}}{_MONTH}[-/., ]{{0,2}}{_YEAR}|{_MONTH}[-/. ]{{1,2}}\d\d?[-/, ]{{1,2}}{_YEAR}"
)
DATE = re.compile(rf"(?<![\d.])(?:{_DATE})(?!\d)", re.I)
CLOCK = re.compile(
    r"(?P<hour>\d\d?)[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,6})\d{0,3})?)?"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?",
    re.I,
)
_OFFSET = r"(?:utc|gmt)?(?P<sign>[+-])(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>[0-5]\d))?|z|utc|gmt"
TIME = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?(?P<date>{_DATE})"
    rf"(?:[t_,\s]{{1,3}}(?P<clock>{CLOCK.pattern})\s?(?P<offset>{_OFFSET})?"
    # The name of the zone, after its offset, as JavaScript, Java and Go write it.
    r"(?(offset)(?: ?\([^()]{1,60}\)|\[[\w/+-]{1,40}\]| (?![ap]m)[a-z]{3,5})?))?",
    re.I,
)
_EPOCH = date(1970, 1, 1).toordinal()
EXCEL_EPOCH = 25_569


def days(dates: dict[str, tuple[int, str]], order: DateOrder | None) -> dict[str, int]:
    """The day since 1970 that each date means, in one order for all. `dates` gives each one's first line and cell.

    Raises InputError for an impossible date, or if nothing settles the order of day and month.
    """
    read = {
        fields: {text: day for text in dates if (day := _day(text, fields)) is not None}
        for fields in ("dmy", "mdy", "ymd")
    }
    allowed = ["dmy", "mdy"] if order is None else ["dmy" if order == DateOrder.DAY_FIRST else "mdy"]
    best = max((read[fields] for fields in allowed), key=len)

    def first(texts: set[str]) -> str:
        return quote(*min(dates[text] for text in texts))

    if impossible := dates.keys() - best.keys():
        if order:
            raise InputError(f"{first(impossible)} is not a {order} date; correct it or {option('date_order')}")
        raise InputError(f"{first(impossible)} is not a date, or not in the order of the others; correct it")
    if order or not dates:
        return best
    if len(read["ymd"]) == len(dates) and np.ptp([*read["ymd"].values()]) < np.ptp([*best.values()]) / 12:
        raise InputError(
            f"{first(set(dates))} may start with the year; write years in four digits, or give {option('date_order')}"
        )
    if len(read["dmy"]) == len(read["mdy"]) and read["dmy"] != read["mdy"]:
        open_dates = {text for text in dates if read["dmy"][text] != read["mdy"][text]}
        raise InputError(
            f"{first(open_dates)} may have the day or the month first; "
            f"give {option('date_order', 'day-first')} or {option('date_order', 'month-first')}"
        )
    return best


def order_shown(text: str, serial: float) -> DateOrder | None:
    """The one order, if there is one, in which a date is the day of an Excel serial.

    >>> order_shown("01.03.2024", 45352.5).value, order_shown("03.03.2024", 45354.5)
    ('day-first', None)
    """
    day_first, month_first = (_day(text, fields) == serial // 1 - EXCEL_EPOCH for fields in ("dmy", "mdy"))
    return None if day_first == month_first else DateOrder.DAY_FIRST if day_first else DateOrder.MONTH_FIRST


def _day(text: str, fields: str) -> int | None:
    """Days since 1970, if there is such a date. `fields`, such as "dmy", settles an open order."""
    parts = re.findall(r"\d+|[a-z]+", text.lower())
    if len(parts) == 1:
        parts = [text[:4], text[4:6], text[6:]]
    if len(parts[0]) == 4 and parts[0].isdigit():
        fields = "ymd"
    elif parts[0].isalpha() or parts[1].isalpha():
        fields = "mdy" if parts[0].isalpha() else "dmy"
    year, month, day = (parts[fields.index(field)] for field in "ymd")
    century = 0 if len(year) > 2 else 2000 if int(year) < 70 else 1900
    try:
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        return date(century + int(year), number, int(day)).toordinal() - _EPOCH
    except ValueError:
        return None

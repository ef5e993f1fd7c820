"""The patterns of dates and clocks, and the choice between day first and month first."""

import re
from datetime import date

import numpy as np

from tuyere.errors import InputError, option
from tuyere.plant.date_order import DateOrder
from tuyere.tables.reporting import quote_cell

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
MIDNIGHT = re.compile(r"[ T]0?0:00(:00(\.0+)?)?$", re.M)
_EPOCH = date(1970, 1, 1).toordinal()
EXCEL_EPOCH = 25_569  # Excel's number for 1 January 1970


def parse_dates(dates: dict[str, tuple[int, str]], order: DateOrder | None) -> dict[str, int]:
    """Return each date's days since 1970, with one order for all. `dates` has each one's first line and cell.

    Raises InputError for an impossible date, or if nothing shows the order of day and month.
    """
    by_order = {
        fields: {text: day for text in dates if (day := _parse_date(text, fields)) is not None}
        for fields in ("dmy", "mdy", "ymd")
    }
    allowed = ["dmy", "mdy"] if order is None else ["dmy" if order == DateOrder.DAY_FIRST else "mdy"]
    best = max((by_order[fields] for fields in allowed), key=len)

    def first_cell(texts: set[str]) -> str:
        return quote_cell(*min(dates[text] for text in texts))

    if impossible := dates.keys() - best.keys():
        if order:
            raise InputError(f"{first_cell(impossible)} is not a {order} date; correct it or {option('date_order')}")
        raise InputError(f"{first_cell(impossible)} is not a date, or not in the order of the others; correct it")
    if order or not dates:
        return best
    if len(by_order["ymd"]) == len(dates) and np.ptp([*by_order["ymd"].values()]) < np.ptp([*best.values()]) / 12:
        raise InputError(
            f"{first_cell(set(dates))} may start with the year; "
            f"write years in four digits, or give {option('date_order')}"
        )
    if len(by_order["dmy"]) == len(by_order["mdy"]) and by_order["dmy"] != by_order["mdy"]:
        ambiguous = {text for text in dates if by_order["dmy"][text] != by_order["mdy"][text]}
        raise InputError(
            f"{first_cell(ambiguous)} may have the day or the month first; "
            f"give {option('date_order', 'day-first')} or {option('date_order', 'month-first')}"
        )
    return best


def order_from_serial(text: str, serial: float) -> DateOrder | None:
    """Return the order in which a date equals an Excel serial. Return None if both orders or neither do.

    >>> order_from_serial("01.03.2024", 45352.5).value, order_from_serial("03.03.2024", 45354.5)
    ('day-first', None)
    """
    day_first, month_first = (_parse_date(text, fields) == serial // 1 - EXCEL_EPOCH for fields in ("dmy", "mdy"))
    if day_first == month_first:
        return None
    return DateOrder.DAY_FIRST if day_first else DateOrder.MONTH_FIRST


def _parse_date(text: str, fields: str) -> int | None:
    """Return the days since 1970, or None for no such date. `fields`, such as "dmy", is for an unclear order."""
    parts = re.findall(r"\d+|[a-z]+", text.lower())
    if len(parts) == 1:
        parts = [text[:4], text[4:6], text[6:]]
    if len(parts[0]) == 4 and parts[0].isdigit():
        fields = "ymd"
    elif parts[0].isalpha() or parts[1].isalpha():
        fields = "mdy" if parts[0].isalpha() else "dmy"
    year, month, day = (parts[fields.index(field)] for field in "ymd")
    try:
        century = 2000 if int(year) < 70 else 1900
        number = _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month)
        return date(int(year) + (century if len(year) <= 2 else 0), number, int(day)).toordinal() - _EPOCH
    except ValueError:
        return None

"""Time zones by name."""

import re
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator

from tuyere.errors import InputError, suggestion


def find_zone(name: str) -> str:
    """Return the IANA zone of this name, in any letter case. Raises InputError if there is none."""
    if name == "UTC":  # the list of zones is slow to make, as every zone's file is opened
        return name
    zones = {zone.casefold(): zone for zone in sorted(available_timezones())}
    if name.casefold() not in zones and re.search(r"[+-]\d", name):
        raise InputError(f"unknown time zone {name!r}; give a place's zone, such as Asia/Shanghai, not an offset")
    if name.casefold() not in zones:
        raise InputError(f"unknown time zone {name!r}; {suggestion(name, zones.values())}")
    return zones[name.casefold()]


ZoneName = Annotated[str, AfterValidator(find_zone)]

"""Three simulated weeks of hourly history, in which the truth of each analysis is known."""

import numpy as np
import pandas as pd

from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record

HOURS = 21 * 24
READINGS = ["blast_volume", "coal_injection", "top_pressure"]
STOPPED = slice(200, 212)  # with one hour of low wind before, and two after
COAL_LAG_H = 4


def store_history(site, zone="Asia/Shanghai"):
    """Silicon follows the coal, and is sampled every other hour. GOOD hours have more wind. Top pressure is unrelated.

    Returns the hours, with `on_blast`. The last one ends at the site's present.
    """
    generator = np.random.default_rng(1)
    seconds = np.arange(1 - HOURS, 1) * 3600
    is_good = np.arange(HOURS) % 50 < 10
    hours = pd.DataFrame(
        {
            "blast_volume": (5000 + 200 * is_good + generator.normal(0, 30, HOURS)).round(),
            "coal_injection": generator.normal(40, 2, HOURS).round(2),
            "top_pressure": generator.normal(230, 3, HOURS).round(1),
            "index": np.where(is_good, 70.0, 0.0),
            "on_blast": True,
        }
    )
    silicon = 0.5 + (hours["coal_injection"].shift(COAL_LAG_H) - 40) / 40 + generator.normal(0, 0.02, HOURS)
    hours["hot_metal_si"] = silicon.round(3).where(hours.index % 2 == 0)
    hours.loc[hours.index[STOPPED], READINGS] *= np.array([0.5, *[0.01] * 9, 0.4, 0.7])[:, None]
    hours.loc[hours.index[STOPPED], ["index", "hot_metal_si", "on_blast"]] = np.nan, np.nan, False
    hours.loc[:9, "index"] = np.nan  # before the first model
    hours.index = seconds.tolist()

    site.register(zone=zone)
    site.activate("status")
    site.store(site.feed(first=int(seconds[0]), interval_s=3600, tags=READINGS))
    site.store(SeenTags("bf1", "records", ["hot_metal_si"]))
    for tag in READINGS:
        site.store_readings(tag, hours[tag].to_dict())
    site.store(*(site.hour(time, index) for time, index in hours["index"].dropna().items()))
    samples = hours["hot_metal_si"].dropna().items()
    site.store(
        *(Record(type="lab", furnace="bf1", time=site.at(t - 600), values={"hot_metal_si": v}) for t, v in samples)
    )
    return hours.set_axis(pd.DatetimeIndex(map(site.at, hours.index)).tz_convert(zone))

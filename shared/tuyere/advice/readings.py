"""Making the hours' readings fit for the heat balance."""

from collections.abc import Sequence
from math import nan

import numpy as np

from tuyere.advice.model import HearthSettings
from tuyere.detection.memory import Memory
from tuyere.models.modelfile import Array
from tuyere.scoring.columns import Columns, to_table
from tuyere.scoring.hourly import MeasuredHours

# The tags that give the coal's flow, the best first. A rate in kg/t goes with the t/h of iron.
COAL_SOURCES = ("coal_injection",), ("coal_set_point",), ("coal_rate", "production"), ("coal_rate", "theoretical_iron")
# A coke rate that is summed from single dumps jumps by a dump from hour to hour. Its median over this long does not.
ROUGH_COKE_H = 7
# Coal over this many times the usual is a fault of the meter, or in kg/t.
_MOST_COAL = 2.2


def coal_flow(values: Columns, source: Sequence[str], count: int) -> Array:
    """Return the coal in t/h, from one of COAL_SOURCES."""
    factors = to_table(values, source, count)
    return np.asarray(factors[:, 0] if len(source) == 1 else factors.prod(axis=1) / 1000)


def usable_readings(memory: Memory, hours: MeasuredHours, model: HearthSettings) -> Columns:
    """Return the tags that the model reads, with NaN off blast."""
    count = len(hours.is_off_blast)
    usual = model.usual_readings
    values = {**hours.values, "coal_injection": coal_flow(hours.values, model.coal_source, count)}
    table = to_table(values, list(usual), count)
    table[hours.is_off_blast] = nan
    readings = dict(zip(usual, table.T, strict=True))
    if (coal := readings.get("coal_injection")) is not None:
        coal[coal > _MOST_COAL * usual["coal_injection"]] = nan
    if (coke := readings.get("coke_rate")) is not None and model.is_coke_rough:
        readings["coke_rate"] = np.where(np.isnan(coke), nan, memory.rolling_median("coke", coke, ROUGH_COKE_H))
    return readings

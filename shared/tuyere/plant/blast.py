"""Detecting whether a furnace is blowing or off blast, and whether its data link is dead."""

from collections.abc import Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict

from tuyere.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

BLAST_TAGS = ("blast_volume", "blast_pressure", "top_pressure", "cold_blast_pressure")
# The tags that show whether the furnace is blowing, best first. Many plants blank the flow meter during a stoppage.
GAUGE_TAGS = ("blast_volume", "blast_pressure", "cold_blast_pressure")
OFF_BLAST_SHARE = 0.2
# A stoppage may be logged before the wind falls. After this long on blast, it is a mistake or lacks its end.
LOG_OVERRULED_AFTER = timedelta(hours=1)
# A slip raises the top pressure by at least this much.
SURGE_KPA = 5
# Not even a pilot furnace blows with so little.
NO_BLAST = {"blast_volume": 10, "blast_pressure": 20, "cold_blast_pressure": 20}
NEVER_BLOWING = "the furnace is off blast or the link is down throughout; give normal running, or check the units"
# A furnace that holds this share of its usual wind or pressure is blowing, whatever its log or its flow meter says.
_BLOWING_SHARE = 0.6
# A blower that idles against a closed valve can hold up to about this share of the usual cold blast pressure.
_IDLING_SHARE = 0.5
# Fewer zeros than this can be a true reading, and tags that operators shut off do not count.
DEAD_LINK_ZEROS = 3
SHUT_OFF_TAGS = frozenset({"oxygen_flow", "oxygen_enrichment", "coal_injection", "coal_rate", "scrap_addition"})


class BlastGauge(BaseModel):
    """The usual level of each tag that shows whether the furnace is blowing."""

    model_config = ConfigDict(frozen=True)

    usual: dict[str, float] = {}

    @classmethod
    def learn(cls, history: "pd.DataFrame", usual_blast_volume: float | None = None) -> Self:
        """Take each gauge tag's median while blowing, even from a history that is mostly stoppage.

        Raises InputError if it is all stoppage, since every level would then be learned from a stopped furnace.
        """
        rows = history[[tag for tag in GAUGE_TAGS if tag in history]].dropna(how="all")
        blowing = rows[(rows > [NO_BLAST[tag] for tag in rows.columns]).any(axis=1)]
        if blowing.empty and not rows.empty:
            raise InputError(NEVER_BLOWING)
        usual = {}
        for tag in blowing.columns:
            if (top := blowing[tag].quantile(0.95)) > 0:
                usual[tag] = float(blowing[tag][blowing[tag] > OFF_BLAST_SHARE * top].median())
        if usual_blast_volume:
            usual["blast_volume"] = usual_blast_volume
        return cls(usual=usual)

    def off_blast(self, values: Mapping[str, ArrayLike]) -> NDArray[np.bool_]:
        """Whether the best tag with a value is under a fifth of its usual level, unless the next shows full blast.

        >>> gauge = BlastGauge(usual={"blast_volume": 5000, "blast_pressure": 400})
        >>> gauge.off_blast({"blast_volume": [np.nan, 0, 0], "blast_pressure": [12, 12, 390]}).tolist()
        [True, True, False]
        """
        best, next_best = self._best_two(values)
        return (best < OFF_BLAST_SHARE) & ~(next_best >= _BLOWING_SHARE)

    def is_blowing(self, values: Mapping[str, ArrayLike]) -> NDArray[np.bool_]:
        """Whether the blast is plainly on. A flow meter that sticks in a stoppage does not show that.

        >>> gauge = BlastGauge(usual={"blast_volume": 5000, "blast_pressure": 400})
        >>> gauge.is_blowing({"blast_volume": [4000, 2000, 5000, np.nan], "blast_pressure": [300, 300, 12, 390]})
        array([ True, False, False,  True])
        """
        best, next_best = self._best_two(values)
        return (best >= _BLOWING_SHARE) & ~(next_best < _IDLING_SHARE)

    def in_doubt(self, values: Mapping[str, ArrayLike]) -> NDArray[np.bool_]:
        """Whether only one tag is left, at under half its usual level: a stop, a hard cut, or a failed sensor.

        A plant that logs nothing but the flow has lost no gauge tag, so its flow is believed.
        """
        best, next_best = self._best_two(values)
        return (best < _IDLING_SHARE) & np.isnan(next_best) & (self.usual.keys() != {"blast_volume"})

    def may_be_idling(self, values: Mapping[str, ArrayLike]) -> NDArray[np.bool_]:
        """Whether the data shows only a blower idling behind closed stoves, which neither begins nor ends a stop.

        >>> gauge = BlastGauge(usual={"blast_pressure": 400, "cold_blast_pressure": 410})
        >>> gauge.may_be_idling({"blast_pressure": [np.nan, np.nan, 130], "cold_blast_pressure": [140, 300, 140]})
        array([ True, False, False])
        """
        flow, hot, cold = self._shares(values)
        return np.isnan(flow) & np.isnan(hot) & (cold < _IDLING_SHARE)

    def _shares(self, values: Mapping[str, ArrayLike]) -> list[NDArray[np.float64]]:
        return [np.divide(values.get(tag, np.nan), self.usual.get(tag, np.nan)) for tag in GAUGE_TAGS]

    def _best_two(self, values: Mapping[str, ArrayLike]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the best and second best gauge tags that have a value, as shares of their usual levels."""
        best = np.array(np.nan)
        next_best = np.array(np.nan)
        for share in reversed(self._shares(values)):
            next_best = np.where(np.isnan(share), next_best, best)
            best = np.where(np.isnan(share), best, share)
        return best, next_best


def is_shut_off(tag: str, value: float) -> bool:
    """Whether a value is one that a stoppage or a closed valve may leave unchanged for days."""
    return value <= NO_BLAST[tag] if tag in NO_BLAST else value == 0

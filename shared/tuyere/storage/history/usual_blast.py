"""The blast that a furnace usually takes, learned from its stored steps. This needs no model."""

import numpy as np

from tuyere.plant.blast import GAUGE_TAGS, BlastGauge, is_shut_off
from tuyere.plant.tags import TAGS
from tuyere.storage.history.buckets import Buckets, ByTag

_BEST_STEPS = 0.95


def usual_gauge(steps: ByTag, usual_blast_volume: float | None) -> BlastGauge:
    """Learn the level of each gauge tag that has a valid value."""
    valid = {tag: steps[tag].compress(steps[tag]["weight"] > 0) for tag in GAUGE_TAGS if tag in steps}
    levels = {tag: _blowing_level(tag, own) for tag, own in valid.items() if len(own)}
    return BlastGauge(usual=levels | ({"blast_volume": usual_blast_volume} if usual_blast_volume else {}))


def _blowing_level(tag: str, steps: Buckets) -> float:
    """Return a gauge tag's level in its best steps. If all are off blast, it is that of the smallest furnace."""
    level = float(np.quantile(steps["mean"], _BEST_STEPS))
    typical = TAGS[tag].usual
    return typical[0] if typical and is_shut_off(tag, level) else level

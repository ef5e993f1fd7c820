"""The figures that need each cast's own analysis: silicon's deviation, and the share of casts in specification."""

from collections.abc import Mapping, Sequence

import numpy as np

from tuyere.durations import HOUR, MINUTE, SECOND
from tuyere.periods.shift_hours import Amounts, ShiftHours, Times
from tuyere.periods.sums import ShiftSums
from tuyere.plant.tags import LAB_AGE_LIMIT
from tuyere.storage.history import buckets
from tuyere.storage.history.buckets import Buckets, ByTag
from tuyere.storage.history.catalogue import TagCatalogue
from tuyere.storage.series import SeriesStore
from tuyere.storage.spans import Span

SILICON = "hot_metal_si"
# A shift of eight hours needs two samples to be covered.
_SAMPLE_COVERS_S = LAB_AGE_LIMIT.total_seconds() / 2
# A cast's temperature is seldom taken at the moment of its sample.
SAME_CAST = 2 * HOUR


def covered_by_samples(samples: Amounts, on_blast_s: Amounts) -> Amounts:
    return np.asarray(np.minimum(samples * _SAMPLE_COVERS_S, on_blast_s))


def silicon_deviation(hours: ShiftHours, on_blast_s: Amounts) -> ShiftSums:
    samples = _read_samples(hours, [SILICON])[SILICON]
    powers = [hours.by_shift(samples["readings"] * samples["mean"] ** power, samples["time"]) for power in range(3)]
    counts, sums, squares = powers
    return ShiftSums(sums, counts, covered_by_samples(counts, on_blast_s), on_blast_s, squares)


def in_specification(
    hours: ShiftHours, on_blast_s: Amounts, specification: Mapping[str, tuple[float, float]]
) -> ShiftSums:
    """Judge each sample of silicon, or else of the first specified tag, with the nearest samples of the others.

    A cast that lacks one of them has not passed. Unless it fails in another, it only lowers the coverage.
    """
    if not specification:
        return ShiftSums.unknown(on_blast_s)
    found = _read_samples(hours, list(specification))
    casts = found[SILICON if SILICON in found else next(iter(specification))]
    has_failed = np.zeros(len(casts), bool)
    is_complete = np.ones(len(casts), bool)
    for tag, (low, high) in specification.items():
        nearest = _nearest(found[tag], casts["time"])
        has_failed |= (nearest["low"] < low) | (nearest["high"] > high)
        is_complete &= nearest["weight"] > 0
    passed = hours.by_shift(is_complete & ~has_failed, casts["time"])
    judged = hours.by_shift(is_complete | has_failed, casts["time"])
    judged_share = judged / np.maximum(hours.by_shift(1, casts["time"]), 1)
    return ShiftSums(100 * passed, judged, covered_by_samples(judged, on_blast_s) * judged_share, on_blast_s)


def _read_samples(hours: ShiftHours, tags: Sequence[str]) -> ByTag:
    span = Span(hours.span.start - SAME_CAST, hours.span.end + SAME_CAST)
    return read_samples(hours.catalogue, hours.series, tags, span)


def read_samples(catalogue: TagCatalogue, series: SeriesStore, tags: Sequence[str], span: Span) -> ByTag:
    """Read a bucket for each time at which a tag was sampled. For a probe that reads all the time, that is a minute."""
    stored = [tag for tag in tags if tag in catalogue.stored]
    step = MINUTE if any(map(catalogue.has_readings, stored)) else SECOND
    found = catalogue.read(series, stored, span, step)
    none = np.empty(0, buckets.LAYOUT)
    return {tag: found[tag].compress(found[tag]["readings"] > 0) if tag in found else none for tag in tags}


def _nearest(samples: Buckets, times: Times) -> Buckets:
    """Return the sample of the same cast as each time. Where there is none, it has no value and no weight."""
    found = buckets.from_values(times, np.nan, 0, is_valid=False)
    if len(samples):
        nearest = samples[((samples["time"][:-1] + samples["time"][1:]) // 2).searchsorted(times)]
        is_near = np.abs(nearest["time"] - times) <= SAME_CAST // SAME_CAST.resolution
        found[is_near] = nearest[is_near]
    return found

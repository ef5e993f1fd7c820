"""Random numbers that are computed from a name and a position, not drawn in sequence, so they need no state."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from tuyere.simulation.times import Floats, Integers


@dataclass(frozen=True)
class Noise:
    """Independent streams, one for each name. A seed, a name and a position always give the same value."""

    seed: int

    def uniform(self, name: str, index: Integers) -> Floats:
        """Return uniform values from 0 up to 1."""
        return (self._bits(name, index) >> 11) * 2.0**-53

    def normal(self, name: str, index: Integers) -> Floats:
        """Return standard normal values, by the Box-Muller transform of the two halves of one hash."""
        bits = self._bits(name, index)
        radius = np.sqrt(-2 * np.log(((bits >> 32) + 0.5) * 2.0**-32))
        normal: Floats = radius * np.cos((bits & 0xFFFFFFFF) * (2 * np.pi * 2.0**-32))
        return normal

    def white(self, name: str, t: Floats) -> Floats:
        """Return standard normal values that are new every second."""
        return self.normal(name, t.astype(np.int64))

    def drift(self, name: str, t: Floats, *scales: float) -> Floats:
        """Return smooth noise of unit variance: a wave for each time scale, each weaker than the one before."""
        weights = [0.65**rank for rank in range(len(scales))]
        total = np.zeros_like(t)
        for scale, weight in zip(scales, weights, strict=True):
            total += weight * self._wave(f"{name}/{scale}", t / scale)
        norm: float = sum(weight**2 for weight in weights) ** 0.5
        return total / norm

    def _wave(self, name: str, position: Floats) -> Floats:
        # Without this shift, every wave would turn on the hour.
        position = position + self._key(name) / 2**64
        cell = np.floor(position).astype(np.int64)
        first = cell.min()
        cells = np.ptp(cell) + 1
        ends = np.stack([cell, cell + 1])
        if cells <= 2 * len(cell):
            left, right = self.normal(name, np.arange(first, first + cells + 1))[ends - first]
        else:  # the same values, without hashing the cells that no sample falls in
            left, right = self.normal(name, ends)
        part = position - cell
        blend = part * part * (3 - 2 * part)
        # A blend of two independent knots keeps 26/35 of their variance on average.
        wave: Floats = (left + blend * (right - left)) * (35 / 26) ** 0.5
        return wave

    def _key(self, name: str) -> int:
        return int.from_bytes(blake2b(f"{self.seed}/{name}".encode(), digest_size=8).digest())

    def _bits(self, name: str, index: Integers) -> NDArray[np.uint64]:
        """Hash with SplitMix64, which can jump straight to any place in its sequence."""
        bits = index.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self._key(name))
        bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
        return np.asarray(bits ^ (bits >> 31), dtype=np.uint64)

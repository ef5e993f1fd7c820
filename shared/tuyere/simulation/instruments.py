"""What the control system shows: measurements with noise and resolution, and tags calculated from them."""

import numpy as np
from numpy.typing import NDArray

from tuyere.plant.formulas import FORMULAS
from tuyere.plant.tags import TAGS
from tuyere.simulation.noise import Noise
from tuyere.simulation.operation import CONSTANTS
from tuyere.simulation.times import Floats

UPTAKES = [f"top_temperature_{number}" for number in (1, 2, 3, 4)]
RODS = ["stockline_1", "stockline_2"]

# The standard deviation of one second's sample, and the decimals shown.
_INSTRUMENTS: dict[str, tuple[float, int]] = {
    "blast_volume": (14, 0),
    "blast_temperature": (1.0, 1),
    "cold_blast_temperature": (0.3, 1),
    "blast_pressure": (0.7, 1),
    "cold_blast_pressure": (0.7, 1),
    "top_pressure": (0.5, 1),
    "upper_pressure_drop": (0.5, 1),
    "oxygen_flow": (60, 0),
    "coal_injection": (0.4, 2),
    "top_co": (0.07, 2),
    "top_co2": (0.07, 2),
    "top_h2": (0.03, 2),
    "soft_water_flow": (6, 1),
    "soft_water_return_flow": (6, 1),
    "soft_water_inlet_temperature": (0.03, 2),
    "soft_water_outlet_temperature": (0.03, 2),
    "theoretical_iron": (0, 1),
    "coke_consumption": (0, 2),
    "scrap_addition": (0, 2),
    "utilisation_coefficient": (0, 3),
    **dict.fromkeys(UPTAKES, (1.2, 1)),
    **dict.fromkeys(RODS, (0.006, 2)),
}
# The decimals shown of the tags that the control system calculates by formula.
_CALCULATED = {
    **dict.fromkeys(["top_temperature", "pressure_drop", "blast_velocity", "blast_kinetic_energy"], 1),
    **dict.fromkeys(["coal_rate", "coke_rate"], 1),
    **dict.fromkeys(["gas_utilisation", "permeability", "oxygen_enrichment"], 2),
    **dict.fromkeys(["heat_load", "blast_per_ton"], 0),
}
_SHOWN = {*_INSTRUMENTS, *_CALCULATED, "stockline", "lower_pressure_drop"}
COLUMNS = [name for name in TAGS if name in _SHOWN] + UPTAKES + RODS


def read_instruments(
    noise: Noise, t: Floats, true: dict[str, Floats], off_blast: NDArray[np.bool_]
) -> dict[str, Floats]:
    """Return every tag in COLUMNS. Calculated ones use the measurements as shown, and ratios are NaN off blast."""
    shown: dict[str, Floats] = {}
    for tag, (sigma, decimals) in _INSTRUMENTS.items():
        # Transmitters have a low cut-off, so a shut valve reads a clean zero.
        sample: Floats = np.where(true[tag] > 3 * sigma, true[tag] + sigma * noise.white(tag, t), 0)
        shown[tag] = sample.clip(min=0).round(decimals)
    known = shown | CONSTANTS.model_dump()
    for tag, decimals in _CALCULATED.items():
        with np.errstate(divide="ignore", invalid="ignore"):
            values = FORMULAS[tag].compute(known)
        if FORMULAS[tag].needs_blast:
            values = np.where(off_blast | np.isinf(values), np.nan, values)
        shown[tag] = values.round(decimals)
        # The kinetic energy squares the velocity, which would double its rounding error.
        known[tag] = values if tag == "blast_velocity" else shown[tag]
    shown["stockline"] = np.mean([shown[tag] for tag in RODS], axis=0).round(2)
    shown["lower_pressure_drop"] = (shown["pressure_drop"] - shown["upper_pressure_drop"]).round(1)
    return shown

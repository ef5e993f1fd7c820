"""A model kind for Tuyere: how much more pressure the burden takes than it usually does at the same wind.

For gas that flows through a packed bed, the difference between the squares of the absolute pressures grows with the
flow to a power of about 1.7. The model learns the furnace's usual ratio of the two, which is its resistance.
"""

from collections.abc import Mapping
from datetime import timedelta

import numpy as np
import pandas as pd

from tuyere.errors import InputError
from tuyere.models.kind import Output
from tuyere.models.simple import SimpleKind

ATMOSPHERE_KPA = 101.325
FLOW_EXPONENT = 1.7
STEP = timedelta(minutes=5)
SMOOTHING = timedelta(hours=1)
CHINESE = {
    "Burden resistance": "料柱阻力",
    "The pressure drop that the wind should give, and how far the measured one is above it.": (
        "当前风量应有的压差以及实测压差的超出量。"
    ),
    "Expected pressure drop": "预期压差",
    "Excess pressure drop": "超出的压差",
    "Excess over the last hour": "最近一小时的超出量",
    "Error (kPa, RMS)": "均方根误差 (kPa)",
}


class ResistanceKind(SimpleKind):
    name = "resistance"
    title = "Burden resistance"
    description = "The pressure drop that the wind should give, and how far the measured one is above it."
    required_tags = ("blast_volume", "blast_pressure", "top_pressure")
    training_step = STEP
    outputs = (
        Output("expected_drop", "Expected pressure drop", "kPa"),
        Output("excess_drop", "Excess pressure drop", "kPa"),
        Output("deviation", "Excess over the last hour", "σ", limit=3, shows_drift=True),
    )
    translations: Mapping[str, Mapping[str, str]] = {"zh": CHINESE}

    def learn(self, steps: pd.DataFrame) -> dict[str, np.ndarray]:
        blast = steps["blast_pressure"] + ATMOSPHERE_KPA
        top = steps["top_pressure"] + ATMOSPHERE_KPA
        resistance = ((blast**2 - top**2) / steps["blast_volume"] ** FLOW_EXPONENT).median()
        if not resistance > 0:
            raise InputError("the blast pressure is not above the top pressure; check their units")
        excess = blast - top - expected_drop(resistance, steps["blast_volume"], steps["top_pressure"])
        if not excess.std() > 0:
            raise InputError("the pressures never change; choose a period in which the sensors worked")
        return {"resistance": np.array([resistance]), "spread": np.array([excess.std()])}

    def score(
        self, parameters: Mapping[str, np.ndarray], values: Mapping[str, float], memory: dict[str, float]
    ) -> dict[str, float]:
        expected = expected_drop(parameters["resistance"][0], values["blast_volume"], values["top_pressure"])
        excess = values["blast_pressure"] - values["top_pressure"] - expected
        smoothed = memory.get("smoothed", excess)
        memory["smoothed"] = smoothed + (excess - smoothed) * (STEP / SMOOTHING)
        return {
            "expected_drop": expected,
            "excess_drop": excess,
            "deviation": memory["smoothed"] / parameters["spread"][0],
        }

    def summarize(self, values: pd.DataFrame) -> dict[str, float]:
        """Add the figure by which an engineer would choose between two of these models."""
        return super().summarize(values) | {"Error (kPa, RMS)": (values["excess_drop"] ** 2).mean() ** 0.5}


def expected_drop(resistance, wind, top_pressure):
    """Works on single values and on columns."""
    top = top_pressure + ATMOSPHERE_KPA
    return (top**2 + resistance * wind**FLOW_EXPONENT) ** 0.5 - top

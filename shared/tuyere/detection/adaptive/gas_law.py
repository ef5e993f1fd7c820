"""The gas law that ties a furnace's wind, blast pressure and top pressure together."""

import numpy as np

from tuyere.models.modelfile import Array
from tuyere.plant.formulas import ATMOSPHERE_KPA

# Ergun's law for a packed bed, between its laminar and turbulent ends.
FLOW_EXPONENT = 1.7


def friction(blast_pressure: Array | float, top_pressure: Array | float) -> Array:
    """The quantity that grows as flow ** FLOW_EXPONENT. Gas is compressible, so it is not the pressure drop itself."""
    return np.asarray((blast_pressure + ATMOSPHERE_KPA) ** 2 - (top_pressure + ATMOSPHERE_KPA) ** 2)


def upstream_pressure(top_pressure: Array, friction: Array) -> Array:
    """The blast pressure for a top pressure and a friction. With a negative friction, it works the other way."""
    return np.asarray(np.sqrt(np.maximum((top_pressure + ATMOSPHERE_KPA) ** 2 + friction, 0)) - ATMOSPHERE_KPA)

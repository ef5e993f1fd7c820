"""A seeded blast furnace for the demo, tests and load runs. Its data supports no claim of accuracy."""

from tuyere.simulation.actions import Action
from tuyere.simulation.episodes import Episode
from tuyere.simulation.response import Response
from tuyere.simulation.simulator import Simulator

__all__ = ["Action", "Episode", "Response", "Simulator"]

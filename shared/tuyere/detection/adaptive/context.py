"""What every stage of the default monitor is given."""

from dataclasses import dataclass
from datetime import timedelta

from tuyere.detection.inputs import InputSpec
from tuyere.detection.memory import Memory
from tuyere.detection.parameters import Parameters


@dataclass(frozen=True)
class DetectorContext:
    memory: Memory
    inputs: InputSpec
    parameters: Parameters

    def steps_in(self, duration: timedelta, fewest: int = 1) -> int:
        return self.inputs.steps_in(duration, fewest)

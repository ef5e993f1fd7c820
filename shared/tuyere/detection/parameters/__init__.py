"""Every tuned number of the default monitor. A model stores those it was fitted with, and scores by them.

A model file that lacks one gets its default. Arithmetic, physical constants, numerical guards, size limits and what the
service keeps of late readings are not here.
"""

from tuyere.detection.parameters.alarms import AlarmParameters
from tuyere.detection.parameters.caution import CautionParameters
from tuyere.detection.parameters.diagnosis import DiagnosisParameters
from tuyere.detection.parameters.forecast import ForecastParameters
from tuyere.detection.parameters.normals import NormalParameters
from tuyere.detection.parameters.prediction import PredictionParameters
from tuyere.detection.parameters.sensors import SensorParameters
from tuyere.detection.parameters.signs import SignParameters
from tuyere.detection.parameters.training import TrainingParameters
from tuyere.detection.parameters.wind import WindParameters
from tuyere.hearth.parameters import HearthParameters
from tuyere.parameter_types import ParameterSection


class Parameters(ParameterSection):
    sensors: SensorParameters = SensorParameters()
    signs: SignParameters = SignParameters()
    wind: WindParameters = WindParameters()
    normals: NormalParameters = NormalParameters()
    prediction: PredictionParameters = PredictionParameters()
    forecast: ForecastParameters = ForecastParameters()
    caution: CautionParameters = CautionParameters()
    diagnosis: DiagnosisParameters = DiagnosisParameters()
    alarms: AlarmParameters = AlarmParameters()
    hearth: HearthParameters = HearthParameters()
    training: TrainingParameters = TrainingParameters()


DEFAULT_PARAMETERS = Parameters()

"""Every tuned number of the default monitor. A model stores those it was fitted with, and scores by them.

A model file that lacks one gets its default. Physical constants, numerical guards and size limits are not here.

The field names are stored in model files, so some use older words: a "sign" is one of the built-in furnace features, a
"signal" is any feature, and a "normal" is a baseline.
"""

from tuyere.detection.parameters.alarms import AlarmParameters
from tuyere.detection.parameters.baseline import BaselineParameters
from tuyere.detection.parameters.caution import CautionParameters
from tuyere.detection.parameters.diagnosis import DiagnosisParameters
from tuyere.detection.parameters.features import FeatureParameters
from tuyere.detection.parameters.forecast import ForecastParameters
from tuyere.detection.parameters.prediction import PredictionParameters
from tuyere.detection.parameters.sensors import SensorParameters
from tuyere.detection.parameters.training import TrainingParameters
from tuyere.detection.parameters.wind import WindParameters
from tuyere.hearth.parameters import HearthParameters
from tuyere.parameter_types import ParameterSection


class Parameters(ParameterSection):
    sensors: SensorParameters = SensorParameters()
    signs: FeatureParameters = FeatureParameters()
    wind: WindParameters = WindParameters()
    normals: BaselineParameters = BaselineParameters()
    prediction: PredictionParameters = PredictionParameters()
    forecast: ForecastParameters = ForecastParameters()
    caution: CautionParameters = CautionParameters()
    diagnosis: DiagnosisParameters = DiagnosisParameters()
    alarms: AlarmParameters = AlarmParameters()
    hearth: HearthParameters = HearthParameters()
    training: TrainingParameters = TrainingParameters()


DEFAULT_PARAMETERS = Parameters()

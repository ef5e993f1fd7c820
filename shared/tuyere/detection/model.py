"""Loading a fault monitor of any method from its model file."""

from tuyere.detection.adaptive.model import AdaptiveModel
from tuyere.detection.interface import MonitorModel
from tuyere.detection.method import MonitorMethod
from tuyere.detection.published.model import PublishedModel
from tuyere.models.modelfile import ModelFile


def open_monitor(file: ModelFile) -> MonitorModel:
    published = [method for method in MonitorMethod if method.is_published]
    return PublishedModel(file) if file.manifest.method in published else AdaptiveModel(file)

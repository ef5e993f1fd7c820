"""Renders a report's template as one HTML page that needs no other file."""

from datetime import datetime
from importlib.metadata import version
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined

from tuyere.evaluation import Event
from tuyere.models.modelfile import Manifest
from tuyere.plant.config import Plant
from tuyere.reports import formatting


def render(template: str, plant: Plant, manifest: Manifest, **content: object) -> str:
    """Render a template that extends `page.html`. All text is escaped."""
    zone = ZoneInfo(plant.time_zone)
    time_format = "%Y-%m-%d %H:%M" if manifest.step_s % 60 == 0 else "%Y-%m-%d %H:%M:%S"

    def local_time(time: datetime) -> str:
        return time.astimezone(zone).strftime(time_format)

    environment = Environment(
        loader=PackageLoader("tuyere.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        count_of=formatting.format_count,
        name=formatting.format_name,
        number=formatting.format_number,
        fixed=formatting.format_fixed,
        percent=formatting.format_percent,
        duration=formatting.format_duration,
        clue=formatting.format_clue,
        caution_clue=formatting.format_caution_clue,
        cause=formatting.format_cause,
        notice_start=formatting.notice_start,
        leading_tags=formatting.leading_tags,
        event_name=_event_name,
        local_time=local_time,
        label=lambda name: plant.tag(name).label,
        unit=lambda name: plant.tag(name).unit,
    )
    page = environment.get_template(template)
    return page.render(version=version("tuyere"), zone=plant.time_zone, manifest=manifest, **content)


def _event_name(event: Event) -> str:
    if event.label and event.label != event.condition:
        return event.label
    return formatting.format_name(event.condition or "event").capitalize()

"""Hourly data for the reports' tests. The site's time 0 is midnight on a Wednesday, when the plant's day begins."""

import tomllib

from tuyere.messages.results import SeenTags
from tuyere.messages.schemas import Record
from tuyere.plant.config import Plant
from tuyere.storage import furnaces

HOUR = 3600
DAY = 24 * HOUR
CLOCK = {"time_zone": "Etc/GMT+12", "shifts": ["00:00", "08:00", "16:00"]}


class Works:
    """Each list has a value for every hour from time 0, with None for a gap."""

    def __init__(self, site):
        self._site = site
        self._readings = {}
        self._recorded = set()
        site.clock = 4 * DAY

    def configure(self, toml=""):
        plant = Plant.model_validate(CLOCK | tomllib.loads(toml))
        entry = furnaces.FurnaceEntry.of(plant, "bf1", furnaces.DataOrigin.SIMULATED, None)
        with self._site.database.begin() as connection:
            furnaces.register(connection, entry)

    def send(self, **by_tag):
        self._readings |= {tag: len(values) for tag, values in by_tag.items() if len(values)}
        self._site.store(self._site.feed(max(self._readings.values()) * HOUR, HOUR, HOUR, list(self._readings)))
        for tag, values in by_tag.items():
            if readings := {hour * HOUR: float(value) for hour, value in enumerate(values, 1) if value is not None}:
                self._site.store_readings(tag, readings)

    def record(self, type, every_h=1, minute=30, **by_tag):
        self._recorded.update(by_tag)
        records = [
            Record(
                type=type,
                furnace="bf1",
                time=self._site.at(number * every_h * HOUR + 60 * minute),
                values=dict(zip(by_tag, values, strict=True)),
            )
            for number, values in enumerate(zip(*by_tag.values(), strict=True))
            if None not in values
        ]
        self._site.store(*records, SeenTags("bf1", "records", sorted(self._recorded)))

    def grade(self, indexes):
        site = self._site
        site.store(*(site.hour(hour * HOUR, index) for hour, index in enumerate(indexes, 1) if index is not None))

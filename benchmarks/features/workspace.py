"""What the jobs of one size share: the input files, and the models and data folders that some make for others."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from features.inputs import Inputs

TUYERE = Path(sys.executable).with_name("tuyere")
_COPY = "import sys, pandas; [pandas.read_csv(f, parse_dates=[0]).to_csv(sys.argv[1]) for f in sys.argv[2:]]"


class TimedOutput(NamedTuple):
    path: Path
    seconds: float  # that it took to make


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def run(*command: object, stdin: str = "") -> str:
    """Run a program, and return what it printed. A failure ends the benchmark."""
    words = list(map(str, command))
    done = subprocess.run(words, input=stdin, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


@dataclass
class Workspace:
    inputs: Inputs
    folder: Path
    _baselines: dict[tuple[Path, ...], float] = field(default_factory=dict)

    def new_path(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder)) / "output"

    def command(self, *arguments: object) -> float:
        return timed(lambda: run(TUYERE, *arguments))

    def write(self, *arguments: object) -> TimedOutput:
        """Time a command whose last argument is an option that takes a path to write."""
        path = self.new_path()
        return TimedOutput(path, self.command(*arguments, path))

    def python(self, code: str, *arguments: object) -> float:
        return timed(lambda: run(sys.executable, "-c", code, *arguments))

    def baseline(self, files: list[Path]) -> float:
        """Time a process in which pandas reads the files and writes them out."""
        if tuple(files) not in self._baselines:
            self._baselines[tuple(files)] = min(self.python(_COPY, self.new_path(), *files) for _ in range(2))
        return self._baselines[tuple(files)]

    @cached_property
    def monitor_model(self) -> TimedOutput:
        return self.write("monitor", "fit", *self.inputs.readings, "--out")

    @cached_property
    def status_model(self) -> TimedOutput:
        return self.write("status", "fit", *self.inputs.hourly, "--out")

    @cached_property
    def hearth_model(self) -> TimedOutput:
        return self.write("hearth", "fit", *self.inputs.hourly, "--out")

    @cached_property
    def replayed_readings(self) -> TimedOutput:
        return self.write("replay", *self.inputs.readings, "--monitor-model", self.monitor_model.path, "--data-dir")

    @cached_property
    def replayed_hours(self) -> TimedOutput:
        return self.write("replay", *self.inputs.hourly, "--status-model", self.status_model.path, "--data-dir")

    @cached_property
    def replayed_hearth(self) -> TimedOutput:
        return self.write("replay", *self.inputs.hourly, "--model", self.hearth_model.path, "--data-dir")

    @cached_property
    def backfilled_wide(self) -> TimedOutput:
        return self.write("backfill", *self.inputs.wide, "--data-dir")


class TimedJob(NamedTuple):
    name: str  # the feature, and then the interface
    files: list[Path]  # for the baseline
    seconds: Callable[[], float]  # does the job

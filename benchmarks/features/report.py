"""Runs the jobs at both sizes, and prints them with the worst ratio to the baseline first."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from common import print_header, print_row

from features import platforms
from features.inputs import write_inputs
from features.offline import command_jobs, notebook_jobs
from features.online import OnlineJobs
from features.workspace import TimedJob, Workspace
from tuyere.runtime.console import print_note

SIZES = {"Small": 1, "Large": 10}


class Timing(NamedTuple):
    seconds: float
    ratio: float  # to the baseline


def all_jobs(work: Workspace, size: int, *, servers: bool) -> Iterator[TimedJob]:
    yield from command_jobs(work, size)
    yield from notebook_jobs(work)
    with ExitStack() as running:
        yield from OnlineJobs(work, lambda: platforms.embedded(work.new_path()), running).embedded_jobs()
    if servers:
        with ExitStack() as running:
            yield from OnlineJobs(work, platforms.on_servers, running).server_jobs()


def is_chosen(name: str, choices: list[str]) -> bool:
    """Whether a name has all the words of any choice. With no choices, every name is chosen."""
    words = set(re.findall(r"\w+", name.lower()))
    return not choices or any(words.issuperset(re.findall(r"\w+", choice.lower())) for choice in choices)


def time_jobs(options: argparse.Namespace, size: int) -> Iterator[tuple[str, Timing]]:
    with TemporaryDirectory() as folder:
        work = Workspace(write_inputs(options.data, Path(folder), size), Path(folder))
        with closing(all_jobs(work, size, servers=options.servers)) as jobs:
            for job in jobs:
                if is_chosen(job.name, options.only):
                    baseline = work.baseline(job.files)
                    seconds = job.seconds()
                    print_note(f"{job.name}, size {size}: {seconds:.1f} s")
                    yield job.name, Timing(seconds, seconds / baseline)


def print_table(timings: dict[str, list[Timing]], sizes: list[str]) -> None:
    growth = ["Growth"] if len(sizes) > 1 else []
    print_header("Job", *(heading for size in sizes for heading in (f"{size}, s", "× pandas")), *growth)
    for name, row in sorted(timings.items(), key=lambda item: -max(timing.ratio for timing in item[1])):
        figures = [figure for timing in row for figure in timing]
        figures += [row[-1].seconds / row[0].seconds] if growth else []
        print_row(name, *(f"{figure:.1f}" for figure in figures))


def main(description: str) -> None:
    parser = argparse.ArgumentParser("python benchmarks", description=description.partition("\n")[0])
    parser.add_argument("data", nargs="?", type=Path, metavar="DATA", help="Without it, the files are simulated.")
    parser.add_argument("--only", action="append", default=[], metavar="WORDS", help="Such as 'status notebook'.")
    parser.add_argument("--small", action="store_true", help="Leave out the large size.")
    parser.add_argument("--servers", action="store_true", help="Add the jobs on the servers of `make servers`.")
    options = parser.parse_args()
    if options.data and not options.data.is_dir():
        parser.error(f"{options.data} is neither a folder of data nor the name of a benchmark")
    sizes = ["Small"] if options.small else list(SIZES)
    timings = defaultdict(list)
    for size in sizes:
        for name, timing in time_jobs(options, SIZES[size]):
            timings[name].append(timing)
    if not timings:
        parser.error("no job has all the words of --only; docs/benchmarks.md#every-feature lists the jobs")
    print("The files are real.\n" if options.data else "The files are simulated.\n")
    print_table(timings, sizes)

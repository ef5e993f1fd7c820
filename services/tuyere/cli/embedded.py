"""The commands of embedded mode: `tuyere demo`, `run`, `replay`, `serve` and `backup`."""

import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.reader import FileReader, reads_files
from tuyere.runtime.console import print_note

PORT = 8420
DATA_DIR = Path("tuyere-data")
DEMO_DIR = Path("tuyere-demo")


def demo(
    port: options.Port = PORT,
    data_dir: options.DataDir = DEMO_DIR,
    servers: Annotated[bool, typer.Option("--servers", help="Only feed the furnaces to the plant deployment.")] = False,
) -> None:
    """Run the whole platform on two simulated furnaces."""
    from tuyere.bootstrap.demo import feed_servers, run_demo
    from tuyere.cli.banner import print_demo_banner

    if servers:
        feed_servers()
    else:
        run_demo(port, data_dir, print_demo_banner)


def run(config: options.Config = None, port: options.Port = PORT, data_dir: options.DataDir = DATA_DIR) -> None:
    """Run the whole platform live on the config's sources, with no servers."""
    from tuyere.bootstrap.embedded import run_live
    from tuyere.cli.banner import print_banner

    run_live(options.config_path(config), port, data_dir, partial(print_banner, data_dir))


@reads_files()
def replay(
    reader: FileReader,
    files: options.Files,
    model: Annotated[
        list[Path] | None, typer.Option("--model", metavar="MODEL", help="A model of any kind. Repeatable.")
    ] = None,
    monitor_model: Annotated[Path | None, typer.Option(metavar="MODEL", help="As --model, for a monitor.")] = None,
    status_model: Annotated[Path | None, typer.Option(metavar="MODEL", help="As --model, for a status model.")] = None,
    data_dir: options.DataDir = DATA_DIR,
) -> None:
    """Send history through the services, for `serve` to show."""
    from tuyere.bootstrap.history import run_replay, tags_in_folder
    from tuyere.models.modelfile import ModelFile

    models = [ModelFile.read(monitor_model, "monitor")] if monitor_model else []
    models += [ModelFile.read(status_model, "status")] if status_model else []
    models += map(ModelFile.read, model or [])
    expected = [*tags_in_folder(data_dir), *(tag for each in models for tag in each.manifest.tags)]
    run_replay(reader.load_history(files, expected), models, data_dir)


def serve(port: options.Port = PORT, data_dir: options.DataDir = DATA_DIR) -> None:
    """Show a data folder in the browser and through the API."""
    from tuyere.bootstrap.embedded import serve_folder
    from tuyere.cli.banner import print_banner

    serve_folder(port, data_dir, partial(print_banner, data_dir))


def backup(
    target: Annotated[Path, typer.Argument(metavar="NEW_FOLDER", help="It appears only when the backup is whole.")],
    data_dir: options.DataDir = DATA_DIR,
) -> None:
    """Copy a data folder as it is at one moment. It is safe while `run` is writing."""
    from tuyere.bootstrap.data_folder import back_up

    back_up(data_dir, target)
    print_note(f"backed up {data_dir}; to use the copy: tuyere run --data-dir {shlex.quote(str(target))}")

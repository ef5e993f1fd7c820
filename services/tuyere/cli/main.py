"""The command tree. Commands import what they need when they run, so that help is quick."""

import gc
import io
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from tuyere.cli import (
    deployment,
    embedded,
    factors,
    models,
    monitor,
    reader,
    rejects,
    set_aside,
    simulate,
    sources,
    status,
    tokens,
    users,
)
from tuyere.errors import InputError, OutageError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(embedded.demo)
app.command()(embedded.run)
app.command()(embedded.replay)
app.command()(embedded.serve)
app.command()(embedded.backup)
app.add_typer(monitor.app, name="monitor")
app.add_typer(status.app, name="status")
app.add_typer(models.app, name="models")
app.command()(reader.read)
app.command(cls=factors.FactorsCommand)(factors.factors)
app.command()(simulate.simulate)
app.add_typer(sources.app, name="sources")
app.command()(sources.backfill)

app.command()(deployment.init)
app.command()(deployment.ingest)
monitor.app.command("run", help="Run the plant's monitor service.")(lambda: deployment.service("monitor"))
status.app.command("run", help="Run the plant's status service.")(lambda: deployment.service("status"))
app.command()(deployment.service)
app.command()(deployment.api)
app.command()(deployment.trainer)
app.command()(deployment.publish)
app.add_typer(rejects.app, name="rejects")
app.add_typer(set_aside.app, name="set-aside")
app.command()(deployment.schema)
app.add_typer(users.app, name="users")
app.add_typer(tokens.app, name="tokens")


@app.callback(invoke_without_command=True)
def about(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Watch blast furnaces: faults now, status this hour, and status in three hours."""
    if version:
        from importlib import metadata

        print(metadata.version("tuyere"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main() -> None:
    """Run a command. Any error but a bug is printed as one line on stderr."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # tables are UTF-8 whatever the terminal's locale
    # Every matrix here is small, so threads only wait for each other. And a long file makes millions of short-lived
    # objects, none in a cycle, so the garbage collector may run less often.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl+C does
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "tuyere")
        _fail(f"{error.format_message().rstrip('.')}; see `{command} --help`", status=2)
    except (InputError, OutageError) as error:
        _fail(str(error))
    except FileNotFoundError as error:
        _fail(f"{error.filename} does not exist; check the path")
    except OSError as error:
        _fail(f"{error.filename or 'cannot go on'}: {error.strerror or error}; check the path, permissions and disk")


def _fail(message: str, status: int = 1) -> NoReturn:
    print("error:", " ".join(message.split()), file=sys.stderr)
    sys.exit(status)

"""`tuyere set-aside`: the furnaces that a service has stopped working on after an error."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import print_csv
from tuyere.errors import InputError
from tuyere.runtime.console import print_note

app = typer.Typer(help="List the furnaces that are set aside after an error, and start one again.")


@app.command("list")
def list_set_aside(data_dir: options.OptionalDataDir = None) -> None:
    """Print them as CSV, with their errors and how many messages are kept."""
    from tuyere.storage import set_aside

    with options.connect(data_dir) as connection:
        entries = set_aside.all_entries(connection).values()
    rows = [(entry.furnace, entry.consumer, entry.since, entry.messages, entry.reason) for entry in entries]
    print_csv(["furnace", "service", "since", "messages", "reason"], rows)


@app.command()
def reset(
    furnace: Annotated[str, typer.Argument(metavar="FURNACE")],
    service: Annotated[str, typer.Argument(metavar="SERVICE", help="As `list` names it.")],
    drop_messages: Annotated[bool, typer.Option("--drop-messages", help="Discard the kept messages too.")] = False,
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Have a service discard what it remembers of a furnace, and go on with the kept messages."""
    from tuyere.plant.ids import furnace_id
    from tuyere.storage import set_aside
    from tuyere.storage.access import audit
    from tuyere.storage.schema.consumers import RecoveryRequest

    furnace = furnace_id(furnace)
    request = RecoveryRequest.DROP if drop_messages else RecoveryRequest.RESET
    with options.transaction(data_dir) as connection:
        if not set_aside.find(connection, service, furnace):
            raise InputError(f"{service} has not set {furnace} aside; see `tuyere set-aside list`")
        set_aside.update_entry(connection, service, furnace, request=request)
        detail = f"{service}, dropping its messages" if drop_messages else service
        audit.record(connection, datetime.now(UTC), audit.COMMAND_LINE, "furnace_reset", furnace, detail)
    print_note(
        f"{service} will start {furnace} again now, or when it next runs",
        "If `tuyere set-aside list` still shows it then, the error has come again and nothing was discarded.",
    )

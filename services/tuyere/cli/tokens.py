"""`tuyere tokens`: the credentials of producers, scripts and wall displays."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.output import print_csv
from tuyere.plant.roles import Scope
from tuyere.runtime.console import print_note

app = typer.Typer(help="Make and revoke API tokens.")


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="What it is for.")],
    scope: Annotated[Scope, typer.Option(help="Only send messages, or only read what a viewer can.")],
    data_dir: options.OptionalDataDir = None,
) -> None:
    """Make a token and print its secret, which cannot be shown again."""
    from tuyere.storage.access import audit, tokens

    with options.transaction(data_dir) as connection:
        token, secret = tokens.add(connection, datetime.now(UTC), audit.COMMAND_LINE, name, scope)
    display = ", or open /#/sign-in?token=SECRET on a wall display" if scope is Scope.READ else ""
    print_note(f"added {token.label}; send it as Authorization: Bearer SECRET{display}")
    print(secret)


@app.command("list")
def list_tokens(data_dir: options.OptionalDataDir = None) -> None:
    """Print them as CSV, newest first, without their secrets."""
    from tuyere.storage.access import tokens
    from tuyere.storage.paging import Paging

    with options.connect(data_dir) as connection:
        listed, _ = tokens.list_tokens(connection, Paging(options.MAX_ROWS))
    print_csv(tokens.Token.model_fields, [token.model_dump().values() for token in listed])


@app.command()
def revoke(
    number: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**31 - 1)], data_dir: options.OptionalDataDir = None
) -> None:
    """Stop a token from working, at once."""
    from tuyere.storage.access import audit, tokens

    with options.transaction(data_dir) as connection:
        tokens.revoke(connection, datetime.now(UTC), audit.COMMAND_LINE, number)
    print_note(f"token {number} is revoked")

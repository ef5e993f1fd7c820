"""What a server says once it is ready: its address, and how to get in when there is no password to do it with."""

import shlex
from datetime import UTC, datetime
from pathlib import Path

import structlog
from sqlalchemy import Engine

from tuyere.plant.roles import Role
from tuyere.storage.access import accounts, audit

_FIRST_ACCOUNT = "tuyere users add NAME --role admin"


def welcome(folder: Path, database: Engine, address: str) -> None:
    """Of `serve` and `run`."""
    if _anyone_can_sign_in(database):
        _ready(address)
    else:
        command = f"{_FIRST_ACCOUNT} --data-dir {shlex.quote(str(folder))}"
        _ready(address, *_link(database, address, "admin"), f"No account has a password yet. To make one: {command}")


def welcome_to_demo(database: Engine, address: str) -> None:
    _ready(address, *_link(database, address, "demo"))


def welcome_to_plant(database: Engine, _: str) -> None:
    """No link, since logs are read by more people than should be admins."""
    if not _anyone_can_sign_in(database):
        structlog.get_logger().warning(f"no account has a password; make the first with `{_FIRST_ACCOUNT}`")


def _anyone_can_sign_in(database: Engine) -> bool:
    with database.connect() as connection:
        return accounts.anyone_can_sign_in(connection)


def _link(database: Engine, address: str, name: str) -> list[str]:
    """To an admin's account, which is made if need be. One that was disabled stays so."""
    now = datetime.now(UTC)
    with database.begin() as connection:
        accounts.lock(connection)
        user = accounts.find(connection, name) or accounts.add(
            connection, now, audit.COMMAND_LINE, name, Role.ADMIN, None
        )
        if user.disabled:
            return []
        return [f"Sign in, once, at {address}{accounts.create_link(connection, now, audit.COMMAND_LINE, name)}"]


def _ready(address: str, *more: str) -> None:
    print(f"Tuyere is ready at {address}/ (Ctrl+C stops it)", *more, sep="\n", flush=True)

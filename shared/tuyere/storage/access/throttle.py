"""Limits on guessing passwords, shared by every copy of the API.

An attempt is counted before it is checked, so a burst gains nothing, and is uncounted if it was right. At an address
where an account has signed in before, it has a count of its own, which strangers elsewhere cannot use up.
"""

from datetime import datetime, timedelta

from sqlalchemy import Connection, Engine, delete, select, update

from tuyere.storage.access.accounts import normalise_name
from tuyere.storage.access.credentials import hash_secret
from tuyere.storage.database import upsert
from tuyere.storage.schema.access import attempts, familiar

WINDOW = timedelta(minutes=1)
PER_NAME = 5
PER_ADDRESS = 20

Limits = dict[str, int]


class ThrottledError(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.wait = wait


def count_attempt(database: Engine, now: datetime, address: str, name: str | None = None) -> Limits:
    """Count an attempt, or raise ThrottledError. A refused one is not counted, and costs no write."""
    with database.connect() as connection:
        limits = _limits(connection, address, name)
        _require_room(connection, now, limits)
        expired = connection.scalars(select(attempts.c.key).where(attempts.c.until <= now).limit(4)).all()
    # Each attempt clears more rows than it adds. One at a time, these cannot deadlock with the locks below.
    for key in expired:
        with database.begin() as connection:
            connection.execute(delete(attempts).where(attempts.c.key == key, attempts.c.until <= now))
    with database.begin() as connection:
        # Writing the rows, even unchanged, makes others who count the same wait their turn.
        for key in sorted(limits):
            upsert(connection, attempts, [{"key": key, "count": 0, "until": now + WINDOW}], keep=("count", "until"))
        ours = attempts.c.key.in_(limits)
        connection.execute(update(attempts).where(ours, attempts.c.until <= now).values(count=0, until=now + WINDOW))
        _require_room(connection, now, limits)
        connection.execute(update(attempts).where(ours).values(count=attempts.c.count + 1))
    return limits


def uncount_attempt(connection: Connection, limits: Limits) -> None:
    ours = attempts.c.key.in_(limits)
    connection.execute(update(attempts).where(ours, attempts.c.count > 0).values(count=attempts.c.count - 1))


def remember_address(connection: Connection, user: str, address: str) -> None:
    """Record that an account has signed in from an address."""
    upsert(connection, familiar, [{"user": user, "address": address}])


def _limits(connection: Connection, address: str, name: str | None) -> Limits:
    by_address = {f"address {address}": PER_ADDRESS}
    if name is None:
        return by_address
    # It may be a password typed in the wrong box, so too little of its hash is kept to tell which.
    by_name = f"name {hash_secret(normalise_name(name))[:6]}"
    if connection.execute(select(familiar).filter_by(user=normalise_name(name), address=address)).first():
        return {f"{by_name} at {address}": PER_NAME}
    return by_address | {by_name: PER_NAME}


def _require_room(connection: Connection, now: datetime, limits: Limits) -> None:
    counted = connection.execute(select(attempts).where(attempts.c.key.in_(limits), attempts.c.until > now))
    if ends := [until for key, count, until in counted if count >= limits[key]]:
        raise ThrottledError(max(ends) - now)

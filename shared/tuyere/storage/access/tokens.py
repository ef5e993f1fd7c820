"""API tokens. A revoked one stays listed, so that its id in the audit trail keeps its meaning."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from tuyere.errors import NotFoundError, RequestError
from tuyere.plant.roles import Scope
from tuyere.storage.access import audit
from tuyere.storage.access.credentials import hash_secret, new_secret
from tuyere.storage.paging import Paging, fetch_page
from tuyere.storage.schema.access import sessions, tokens

LARGEST_ID = 2**31 - 1


class Token(BaseModel):
    id: int
    name: str
    scope: Scope
    created_at: datetime
    created_by: str
    revoked_at: datetime | None

    @property
    def label(self) -> str:
        return f"token {self.id} ({self.name})"


_ALL = select(*(tokens.c[name] for name in Token.model_fields))
_FIND = _ALL.where(tokens.c.digest == bindparam("digest"), tokens.c.revoked_at.is_(None))


def add(connection: Connection, at: datetime, by: str, name: str, scope: Scope) -> tuple[Token, str]:
    """Create a token. Returns it with its secret, which cannot be read again later."""
    name = name.strip()
    if not (0 < len(name) <= 64 and name.isprintable()):
        raise RequestError("name: it cannot be used; say what the token is for, in up to 64 characters on one line")
    secret = f"tuyere_{new_secret()}"  # the prefix lets a scanner find one that has leaked
    connection.execute(
        insert(tokens).values(name=name, scope=scope, digest=hash_secret(secret), created_at=at, created_by=by)
    )
    token = Token(**connection.execute(_ALL.where(tokens.c.digest == hash_secret(secret))).one()._asdict())
    audit.record(connection, at, by, "token_added", token.label, scope)
    return token, secret


def find(connection: Connection, secret: str) -> Token | None:
    """Return the token with this secret, unless it is revoked."""
    row = connection.execute(_FIND, {"digest": hash_secret(secret)}).first()
    return Token(**row._asdict()) if row else None


def list_tokens(connection: Connection, paging: Paging) -> tuple[list[Token], str | None]:
    rows, following = fetch_page(connection, _ALL, [tokens.c.id], paging)
    return [Token(**row._asdict()) for row in rows], following


def revoke(connection: Connection, at: datetime, by: str, number: int) -> None:
    """Revoke a token and end its displays' sessions. Doing it again changes nothing."""
    chosen = tokens.c.id == number
    revoked = connection.execute(update(tokens).where(chosen, tokens.c.revoked_at.is_(None)).values(revoked_at=at))
    if not (row := connection.execute(_ALL.where(chosen)).first()):
        raise NotFoundError(f"there is no token {number}; see the list of tokens")
    if revoked.rowcount:
        connection.execute(delete(sessions).where(sessions.c.token == number))
        audit.record(connection, at, by, "token_revoked", Token(**row._asdict()).label)

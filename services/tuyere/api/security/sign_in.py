"""Turning a password, a link or a token into a session. These block, and some take a hash's time."""

from dataclasses import dataclass

from sqlalchemy import Connection

from tuyere.api.parameters import AppContext
from tuyere.api.problems import RefusedError
from tuyere.api.security import passwords
from tuyere.api.security.access import Caller, CallerKind
from tuyere.plant.roles import Role, Scope
from tuyere.storage.access import accounts, audit, sessions, throttle, tokens
from tuyere.storage.access.accounts import User

_WRONG_PASSWORD = "the name or the password is wrong; try again, or ask an admin"


@dataclass(frozen=True)
class SignInAttempt:
    """From a client's address. `replacing` is the secret of the session that its browser has now, if any."""

    context: AppContext
    address: str
    replacing: str

    def by_password(self, name: str, password: str) -> Caller:
        user, limits = self._verify(name, password, RefusedError(_WRONG_PASSWORD, 401))
        with self.context.database.begin() as connection:
            throttle.uncount_attempt(connection, limits)
            return self._begin(connection, user, "password")

    def by_link(self, secret: str) -> Caller:
        with self.context.database.connect() as connection:
            user = accounts.find(connection, sessions.link_owner(connection, self.context.now(), secret) or "")
        if user and not user.disabled:
            with self.context.database.begin() as connection:
                if sessions.use_link(connection, secret):
                    return self._begin(connection, user, "link")
        throttle.count_attempt(self.context.database, self.context.now(), self.address)
        raise self._failed(
            "(a link)", RefusedError("the link is used or too old; make another with `tuyere users link`", 401)
        )

    def by_token(self, secret: str) -> Caller:
        with self.context.database.connect() as connection:
            token = tokens.find(connection, secret)
        if not token or token.scope is not Scope.READ:
            throttle.count_attempt(self.context.database, self.context.now(), self.address)
            raise self._failed(
                "(a token)", RefusedError("the token is not a read token in force; ask an admin for one", 401)
            )
        with self.context.database.begin() as connection:
            self._note(connection, token.label, "token")
            session = sessions.begin(connection, self.context.now(), token=token.id)
        return Caller(token.name, Role.VIEWER, CallerKind.DISPLAY, session=session)

    def change_password(self, caller: Caller, current: str, new: str) -> None:
        if caller.has_password:
            wrong = RefusedError("the current password is wrong; try again, or ask an admin to set one", 403)
            _, limits = self._verify(caller.name, current, wrong)
            with self.context.database.begin() as connection:
                throttle.uncount_attempt(connection, limits)
        hashed, name = passwords.hash_password(new, caller.name), caller.name
        with self.context.database.begin() as connection:
            accounts.change(connection, self.context.now(), name, name, password_hash=hashed, sparing=caller.session)

    def _verify(self, name: str, password: str, refusal: RefusedError) -> tuple[User, throttle.Limits]:
        limits = throttle.count_attempt(self.context.database, self.context.now(), self.address, name)
        with self.context.database.connect() as connection:
            user = accounts.find(connection, name)
        if not passwords.matches(password, user.password_hash if user else None) or not user or user.disabled:
            raise self._failed(user.name if user else "(an unknown name)", refusal)  # which may be a password
        return user, limits

    def _begin(self, connection: Connection, user: User, means: str) -> Caller:
        self._note(connection, user.name, means)
        if accounts.find(connection, user.name, locking=True) != user:  # it was changed while the hash was made
            raise RefusedError(_WRONG_PASSWORD, 401)
        throttle.remember_address(connection, user.name, self.address)
        session = sessions.begin(connection, self.context.now(), user=user.name)
        return Caller(user.name, user.role, CallerKind.USER, user.has_password, session)

    def _note(self, connection: Connection, who: str, means: str) -> None:
        audit.record(connection, self.context.now(), who, "signed_in", who, f"by {means} from {self.address}")
        if self.replacing:
            sessions.end(connection, self.replacing)

    def _failed(self, subject: str, refusal: RefusedError) -> RefusedError:
        with self.context.database.begin() as connection:
            audit.record_failure(connection, self.context.now(), subject, self.address)
        return refusal

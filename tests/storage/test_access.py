"""What accounts, sessions and throttling need of each database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from support import SECOND, START, rows_of
from tuyere.plant.roles import Role, Scope
from tuyere.storage.access import accounts, audit, sessions, throttle, tokens
from tuyere.storage.paging import Paging
from tuyere.storage.schema.access import attempts


def test_two_at_once_cannot_pass_a_limit_use_a_link_twice_or_leave_no_admin(database):
    with database.begin() as connection:
        for name in "ab":
            accounts.add(connection, START, "test", name, Role.ADMIN, None)
        link = accounts.create_link(connection, START, "test", "a").partition("=")[2]

    def attempt(number):
        with suppress(throttle.ThrottledError):
            return bool(throttle.count_attempt(database, START, f"192.0.2.{number % 2}", "a"))

    def use_link(_):
        with database.begin() as connection:
            return sessions.use_link(connection, link)

    def demote(name):
        with suppress(accounts.ConflictError), database.begin() as connection:
            return bool(accounts.change(connection, START, "test", name, role=Role.VIEWER))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(attempt, range(12))).count(True) == throttle.PER_NAME
        assert list(pool.map(use_link, range(4))).count(True) == 1
        assert list(pool.map(demote, "ab")).count(True) == 1


def test_what_accumulates_is_bounded_or_expires(database, monkeypatch):
    monkeypatch.setattr(audit, "FAILURES_KEPT", 2)
    monkeypatch.setattr(sessions, "MAX_SESSIONS_EACH", 2)
    with database.begin() as connection:
        token, _ = tokens.add(connection, START, "test", "墙", Scope.READ)
        accounts.add(connection, START, "test", "a", Role.VIEWER, None)
        link = sessions.add_link(connection, START, "a").partition("=")[2]
        assert sessions.link_owner(connection, START + sessions.LINK_LIFE - SECOND, link) == "a"
        assert sessions.link_owner(connection, START + sessions.LINK_LIFE, link) is None

        begun = [sessions.begin(connection, START, user="a")]
        for n in range(3):
            begun.append(sessions.begin(connection, START + n * SECOND, token=token.id))
            audit.record_failure(connection, START, str(n), "192.0.2.1")
            throttle.remember_address(connection, "a", "192.0.2.1")
        assert [bool(sessions.find(connection, START, secret)) for secret in begun] == [True, False, True, True]
        assert [entry.subject for entry in audit.list_entries(connection, Paging(9))[0]] == ["2", "1", "a", token.label]

    for n in range(5):
        throttle.count_attempt(database, START + n * throttle.WINDOW, f"192.0.2.{n}", f"name\0{n}")
    assert len(rows_of(database, attempts)) == 2

"""What people and programs are allowed to do."""

from enum import StrEnum


class Role(StrEnum):
    """Each role may do all that the roles before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ENGINEER = "engineer"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)


class Scope(StrEnum):
    """What an API token may do."""

    INGEST = "ingest"
    READ = "read"

"""The rules for passwords, and their hashing. Each hash takes 64 MiB and about a tenth of a second."""

import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from tuyere.errors import RequestError
from tuyere.storage.access.accounts import normalise_name

MIN_LENGTH = 12
MAX_LENGTH = 256
_MIN_DISTINCT_CHARACTERS = 4
HASHER = PasswordHasher()


def hash_password(password: str, name: str) -> str:
    """Raises RequestError if the password is not acceptable for the account of that name."""
    password = _normalise(password)
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise RequestError(
            f"the password is not {MIN_LENGTH} to {MAX_LENGTH} characters long; a few words make a good one"
        )
    if normalise_name(password) == normalise_name(name) or len(set(password)) < _MIN_DISTINCT_CHARACTERS:
        raise RequestError("the password is the name, or only repeats itself; a few words make a good one")
    return HASHER.hash(password)


def matches(password: str, password_hash: str | None) -> bool:
    """This takes just as long without a hash, so that the time does not reveal which accounts exist."""
    if password_hash is None:
        HASHER.hash(_normalise(password))
        return False
    try:
        return HASHER.verify(password_hash, _normalise(password))
    except (VerificationError, InvalidHashError):
        return False


def _normalise(password: str) -> str:
    """Make a password the same from any keyboard: a Chinese input method may give full-width letters."""
    return unicodedata.normalize("NFKC", password)

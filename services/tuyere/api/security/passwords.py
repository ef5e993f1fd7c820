"""What makes a password, and hashing it. Each hash takes 64 MiB and about a tenth of a second."""

import unicodedata

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError

from tuyere.errors import RequestError
from tuyere.storage.access.accounts import normalise_name

MIN_LENGTH, MAX_LENGTH = 12, 256
_FEWEST_DIFFERENT = 4
HASHER = PasswordHasher()


def hash_password(password: str, name: str) -> str:
    """Raises RequestError if it is unfit for the account of that name."""
    password = _normal(password)
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise RequestError(
            f"the password is not {MIN_LENGTH} to {MAX_LENGTH} characters long; a few words make a good one"
        )
    if normalise_name(password) == normalise_name(name) or len(set(password)) < _FEWEST_DIFFERENT:
        raise RequestError("the password is the name, or only repeats itself; a few words make a good one")
    return HASHER.hash(password)


def matches(password: str, password_hash: str | None) -> bool:
    """It takes as long without a hash, so the time does not tell which accounts there are."""
    if password_hash is None:
        HASHER.hash(_normal(password))
        return False
    try:
        return HASHER.verify(password_hash, _normal(password))
    except (VerificationError, InvalidHashError):
        return False


def _normal(password: str) -> str:
    """The same from any keyboard: a Chinese input method may give full-width letters."""
    return unicodedata.normalize("NFKC", password)

"""Making secrets, and hashing them for storage."""

from hashlib import sha256
from secrets import token_urlsafe


def new_secret() -> str:
    return token_urlsafe(32)


def hash_secret(secret: str) -> str:
    """Hash a secret for storage. A quick hash is enough for 256 random bits."""
    return sha256(secret.encode()).hexdigest()

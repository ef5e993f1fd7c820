"""Helpers for the state that a service saves as JSON."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, PlainSerializer

StateT = TypeVar("StateT", bound=BaseModel)

# The type of a field that a released version saved and that is no longer used. It is read, and not saved again.
Obsolete = Annotated[Any, Field(exclude=True)]
# A set of tags that is saved in sorted order, so that equal states give equal JSON.
TagSet = Annotated[set[str], PlainSerializer(sorted, list[str])]


def load_state(state_type: type[StateT], saved: str | bytes) -> StateT:
    """Parse a saved state from JSON.

    Raises ValidationError for a field that the type does not have, at any depth. Otherwise a field that was renamed in
    the code would start empty, and nobody would know. To rename one, keep its old name as a `validation_alias`.
    """
    return state_type.model_validate_json(saved, extra="forbid", by_name=True)

"""Says in plain words what the validator found wrong with a message or a request, and what to give instead."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_NOT_A_NUMBER = "it is not a number; give a number such as 1.5, with no unit"
_NOT_A_TIME = "it is not a time with a zone; write it like 2024-05-01T08:00:00Z"
_NOT_AN_OBJECT = "it is not a JSON object; give names and values between curly brackets"

# By how pydantic's type of error begins. A blank is filled from the error's context.
_PROBLEMS = {
    "missing": "it is missing; add it",
    "extra_forbidden": "there is no such field; check its spelling, or leave it out",
    "json_invalid": "it is not valid JSON; check its quotes, commas and brackets, and that it is whole",
    "union_tag_not_found": "it does not say what it is; add the field {discriminator}",
    "union_tag_invalid": "its {discriminator} is not known; use one of {expected_tags}",
    "enum": "it is not one of the choices; use one of {expected}",
    "literal_error": "it is not one of the choices; use one of {expected}",
    "float_": _NOT_A_NUMBER,
    "finite_number": _NOT_A_NUMBER,
    "int_": "it is not a whole number; give one such as 10",
    "bool_": "it is neither true nor false; give one of the two",
    "greater_than_equal": "it is too small; give at least {ge}",
    "greater_than": "it is too small; give more than {gt}",
    "less_than_equal": "it is too large; give at most {le}",
    "less_than": "it is too large; give less than {lt}",
    "string_type": "it is not text; put it in quotes",
    "string_too_short": "it is empty or too short; type {min_length} or more characters",
    "string_too_long": "it is too long; type at most {max_length} characters",
    "too_short": "there are too few; give at least {min_length}",
    "too_long": "there are too many; give at most {max_length}",
    "datetime_": _NOT_A_TIME,
    "timezone_": _NOT_A_TIME,
    "dict_type": _NOT_AN_OBJECT,
    "model_": _NOT_AN_OBJECT,
    "list_type": "it is not a list; give the items between square brackets",
}


def explain(problem: "ErrorDetails") -> str | None:
    """Return the cause and the cure, or None for a rare problem that has only the validator's words."""
    if problem["type"] == "value_error":  # one of Tuyere's own checks
        return problem["msg"].removeprefix("Value error, ")
    text = next((text for start, text in _PROBLEMS.items() if problem["type"].startswith(start)), None)
    context = {name: str(value).replace("' or '", "', '") for name, value in problem.get("ctx", {}).items()}
    return text and text.format_map(context)

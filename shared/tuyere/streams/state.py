"""A service's saved state: JSON, then a zero byte, then the bytes that the JSON refers to."""

from functools import partial
from itertools import accumulate
from math import prod
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    Field,
    GetPydanticSchema,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)

StateT = TypeVar("StateT", bound=BaseModel)

_END_OF_JSON = b"\0"


def _dump_array(dtype: str, array: NDArray[Any], info: SerializationInfo[bytearray | None]) -> Any:
    """Outside `dump_state` there is no place for bytes, so the array becomes a list."""
    if (buffer := info.context) is None:
        return array.tolist()
    start = len(buffer)
    buffer += array.astype(dtype, copy=False).tobytes()
    return {"at": start, "shape": array.shape}


def _load_array(dtype: str, saved: Any, info: ValidationInfo[bytes]) -> NDArray[Any]:
    """Version 0.1.0 saved lists, with null for NaN."""
    if not isinstance(saved, dict):
        return np.asarray(saved, dtype)
    return np.frombuffer(info.context, dtype, prod(saved["shape"]), saved["at"]).reshape(saved["shape"]).copy()


def _dump_arrays(arrays: dict[str, NDArray[np.float64]], info: SerializationInfo[bytearray | None]) -> Any:
    joined = np.concatenate([[], *arrays.values()], axis=None)
    return list(arrays), [array.shape for array in arrays.values()], _dump_array("<f8", joined, info)


def _load_arrays(saved: Any, info: ValidationInfo[bytes]) -> dict[str, NDArray[np.float64]]:
    """Version 0.1.0 saved each array under its name."""
    if isinstance(saved, dict):
        return {name: _load_array("<f8", array, info) for name, array in saved.items()}
    names, shapes, joined = saved
    *parts, _ = np.split(_load_array("<f8", joined, info), list(accumulate(map(prod, shapes))))
    return {name: part.reshape(shape) for name, shape, part in zip(names, shapes, parts, strict=True)}


def _dump_packed(value: Any, info: SerializationInfo[bytearray | None]) -> Any:
    if (buffer := info.context) is None:
        return msgspec.to_builtins(value)
    start = len(buffer)
    buffer += msgspec.msgpack.encode(value)
    return start, len(buffer)


def _load_packed(kind: Any, saved: Any, info: ValidationInfo[bytes]) -> Any:
    if isinstance(saved, dict):
        return msgspec.convert(saved, kind)
    return msgspec.msgpack.decode(info.context[slice(*saved)], type=kind)


def packed(kind: Any) -> GetPydanticSchema:
    """Annotate a dict of many `msgspec.Struct`s with this. It is saved as MessagePack, at a tenth of the cost."""
    schema = Annotated[Any, PlainValidator(partial(_load_packed, kind)), PlainSerializer(_dump_packed)]
    return GetPydanticSchema(lambda _, schema_of: schema_of(schema))


def _loaded_as(dtype: str) -> PlainValidator:
    return PlainValidator(partial(_load_array, dtype))


def _dumped_as(dtype: str) -> PlainSerializer:
    return PlainSerializer(partial(_dump_array, dtype))


# Arrays of any shape, which are saved exactly.
FloatArray = Annotated[NDArray[np.float64], _loaded_as("<f8"), _dumped_as("<f8")]
IntArray = Annotated[NDArray[np.int64], _loaded_as("<i8"), _dumped_as("<i8")]
BoolArray = Annotated[NDArray[np.bool_], _loaded_as("?"), _dumped_as("?")]
# Many small arrays, which are quicker to save end to end.
FloatArrays = Annotated[dict[str, NDArray[np.float64]], PlainValidator(_load_arrays), PlainSerializer(_dump_arrays)]
# The type of a field that a released version saved and that is no longer used. It is read, and not saved again.
Obsolete = Annotated[Any, Field(exclude=True)]
# A set of tags that is saved in sorted order, so that equal states give equal JSON.
TagSet = Annotated[set[str], PlainSerializer(sorted, list[str])]


def dump_state(state: BaseModel) -> bytes:
    arrays = bytearray()
    text = state.model_dump_json(context=arrays)
    return b"".join([text.encode(), _END_OF_JSON, arrays])


def load_state(state_type: type[StateT], saved: str | bytes) -> StateT:
    """Parse what `dump_state` gave, or plain JSON.

    Raises ValidationError for a field that the type does not have, at any depth. Otherwise a field that was renamed in
    the code would start empty, and nobody would know. To rename one, keep its old name as a `validation_alias`.
    """
    text, _, arrays = (saved.encode() if isinstance(saved, str) else saved).partition(_END_OF_JSON)
    return state_type.model_validate_json(text, extra="forbid", by_name=True, context=arrays)

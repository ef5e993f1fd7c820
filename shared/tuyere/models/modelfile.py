"""Model files: an uncompressed zip of `manifest.json` and `arrays.safetensors`. Neither can hold code."""

import hashlib
import io
import json
import zipfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from operator import not_
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from tuyere.errors import InputError, first_problem, listing, option

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 256 * 2**20

_MANIFEST = "manifest.json"
_ARRAYS = "arrays.safetensors"

KIND_NAME_PATTERN = r"^[a-z][a-z0-9_]{0,15}$"

Array = NDArray[Any]
SettingsT = TypeVar("SettingsT", bound=BaseModel)


class Manifest(BaseModel):
    """What a model is and where it came from. `settings` holds what only its own kind understands."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    tuyere_version: str = Field(default_factory=lambda: version("tuyere"))
    kind: str = Field(pattern=KIND_NAME_PATTERN)
    method: str
    tags: list[str]
    units: dict[str, str]
    step_s: float = Field(gt=0)
    trained_from: AwareDatetime
    trained_to: AwareDatetime
    validation: dict[str, float]
    seed: int
    settings: dict[str, Any]
    formulas: dict[str, str] = Field({}, exclude_if=not_)  # of the calculated tags that it takes
    sha256: str = ""

    @property
    def id(self) -> str:
        return self.sha256[:16]

    @property
    def is_fit_to_use(self) -> bool:
        """False if the fit found the model too poor to activate without an engineer."""
        return self.validation.get("fit_to_use") != 0

    def require(self, available: Collection[str]) -> None:
        """Raise InputError unless every tag that the model uses is available."""
        if absent := [tag for tag in self.tags if tag not in available]:
            raise InputError(
                f"the {self.kind} model needs {listing(absent)}, but the data only has {listing(sorted(available))}; "
                f"add the missing columns, map them with {option('config')}, or refit without them"
            )


@dataclass(frozen=True)
class ModelFile:
    manifest: Manifest
    arrays: Mapping[str, Array]

    @classmethod
    def seal(cls, manifest: Manifest, arrays: Mapping[str, Array]) -> Self:
        """Join a manifest and its arrays under one hash."""
        # safetensors writes an array's buffer as it lies in memory, whatever its strides.
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        digest = _digest(manifest.model_dump(mode="json"), safetensors.numpy.save(arrays))
        return cls(manifest.model_copy(update={"sha256": digest}), arrays)

    def settings(self, schema: type[SettingsT], methods: Collection[str]) -> SettingsT:
        """Parse the manifest's settings. Raises InputError if this version does not know them or the method."""
        made = f"the {self.manifest.kind} model from Tuyere {self.manifest.tuyere_version}"
        if self.manifest.method not in methods:
            raise InputError(f"{made} uses the unknown method {self.manifest.method!r}; upgrade Tuyere or refit it")
        try:
            return schema.model_validate(self.manifest.settings)
        except ValidationError as error:
            raise InputError(f"{made} cannot be read ({first_problem(error)}); upgrade Tuyere or refit it") from error

    def to_bytes(self) -> bytes:
        """Return the file's content. The same model always gives the same bytes."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(self.manifest.model_dump(mode="json"), indent=1))
            archive.writestr(zipfile.ZipInfo(_ARRAYS), safetensors.numpy.save(dict(self.arrays)))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes, name: str, max_bytes: int = MAX_MODEL_BYTES) -> Self:
        """Parse a file. Raises InputError, which calls it `name`, unless it is intact and of a known format."""
        cure = "copy it again or refit it"
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > max_bytes:
                    raise _too_large(name, max_bytes)
                described = json.loads(archive.read(_MANIFEST))
                packed = archive.read(_ARRAYS)
            newer = described["format_version"] > FORMAT_VERSION
        except InputError:
            raise
        except Exception as error:  # zipfile alone raises eight kinds of error for a damaged file
            raise InputError(f"{name} is damaged or not a Tuyere model; {cure}") from error
        if newer:
            raise InputError(
                f"{name} has model format {described['format_version']}, and this Tuyere reads up to "
                f"{FORMAT_VERSION}; upgrade Tuyere or refit the model"
            )
        if described.get("sha256") != _digest(described, packed):
            raise InputError(f"{name} is damaged: its contents do not match its hash; {cure}")
        try:
            return cls(Manifest.model_validate(described), safetensors.numpy.load(packed))
        except ValidationError as error:
            raise InputError(f"{name} has a bad manifest ({first_problem(error)}); {cure}") from error
        except (safetensors.SafetensorError, KeyError) as error:  # the latter is for a type that numpy lacks
            raise InputError(f"{name} has arrays that cannot be read; {cure}") from error

    @classmethod
    def read(cls, path: Path, kind: str | None = None) -> Self:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise _too_large(str(path))
        model = cls.from_bytes(path.read_bytes(), str(path))
        if kind and model.manifest.kind != kind:
            raise InputError(f"{path} is a {model.manifest.kind} model; give one from `tuyere {kind} fit`")
        return model


class FittedModel(NamedTuple):
    """A new model, and a line for each thing that the fit left out."""

    file: ModelFile
    notes: list[str]


def arrays_under(arrays: Mapping[str, Array], name: str) -> dict[str, Array]:
    """Return the arrays whose names begin with `name` and a dot, with that prefix removed."""
    return {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}


def _too_large(name: str, max_bytes: int = MAX_MODEL_BYTES) -> InputError:
    return InputError(f"{name} is over {max_bytes // 2**20} MB, more than any model; check the path")


def _digest(manifest: Mapping[str, Any], packed: bytes) -> str:
    described = json.dumps({**manifest, "sha256": ""}, sort_keys=True)
    return hashlib.sha256(described.encode() + packed).hexdigest()

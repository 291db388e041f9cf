"""Model files: a JSON description and raw arrays, under a checksum. See docs/model-files.md.

Nothing is compressed and no two arrays share bytes, so a model is no larger than its file.
"""

import dataclasses
import functools
import hashlib
import json
import math
import struct
import typing
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from chainsieve.errors import InputError
from chainsieve.models import (
    chaos,
    classifiers,
    combined,
    convolution,
    derived,
    recurrent,
    steps,
    stored,
    trees,
)
from chainsieve.models.model import Model, Thresholds
from chainsieve.models.parts import require
from chainsieve.nesting import TooDeep, check_depth
from chainsieve.storage import replacing

FORMAT_VERSION = 1
MAX_FILE_BYTES = 2**31
MAX_NESTING = 32

_MAGIC = b"CHAINSIEVE MODEL"
_PREAMBLE = struct.Struct("<16sQ32s")  # magic, version, SHA-256 of the rest
_LENGTH = struct.Struct("<Q")
_ALIGNMENT = 8

# These names, and the names of the classes' fields, are part of the format.
_PARTS: dict[str, type] = {
    "model": Model,
    "thresholds": Thresholds,
    "trees": trees.TreeEnsemble,
    "linear": classifiers.Linear,
    "radial": classifiers.RadialMachine,
    "neighbours": classifiers.Neighbours,
    "outlier-factor": classifiers.OutlierFactor,
    "piped": combined.Piped,
    "vote": combined.Vote,
    "stack": combined.Stack,
    "mapped": combined.Mapped,
    "select": steps.Select,
    "impute": steps.Impute,
    "affine": steps.Affine,
    "power": steps.Power,
    "quantile": steps.Quantile,
    "look-up": chaos.LookUp,
    "unit-length": chaos.UnitLength,
    "recurrent": recurrent.Recurrent,
    "graph-network": convolution.GraphNetwork,
    "derived": derived.Derived,
    "stored-predictor": stored.StoredPredictor,
    "stored-step": stored.StoredStep,
}
_PART_NAMES = {part: name for name, part in _PARTS.items()}


def save_model(model: Model, path: str | PathLike[str]) -> None:
    """Write the model. An interrupted or failed write leaves an existing file as it was."""
    content = model_bytes(model)
    model_from_bytes(content, str(path))
    with replacing(Path(path)) as scratch:
        scratch.write_bytes(content)


def load_model(path: str | PathLike[str]) -> Model:
    """Read and check a model file. No code in it is run."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(len(_MAGIC))
            if content == _MAGIC:
                require(Path(path).stat().st_size <= MAX_FILE_BYTES, f"{path} is over 2 GiB")
                content += file.read()
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    return model_from_bytes(content, str(path))


@functools.cache
def shipped_model(subject: str) -> Model:
    """The model for `accounts` or `contracts` that comes with chainsieve."""
    return load_model(Path(__file__).with_name("shipped") / f"{subject}.chainsieve")


def model_id(content: bytes) -> str:
    """The id of the model whose file this is."""
    checksum: bytes = _PREAMBLE.unpack_from(content)[2]
    return checksum.hex()[:12]


def model_bytes(model: Model) -> bytes:
    """The content of the model's file."""
    arrays = bytearray()
    description = json.dumps(_encode(model, arrays), default=_plain).encode()
    description += b" " * (-len(description) % _ALIGNMENT)
    body = b"".join([_LENGTH.pack(len(description)), description, arrays])
    return _PREAMBLE.pack(_MAGIC, FORMAT_VERSION, hashlib.sha256(body).digest()) + body


def model_from_bytes(content: bytes, name: str = "the model") -> Model:
    """The model in a file's content. `name` is what error messages call it."""
    require(content.startswith(_MAGIC), f"{name} is not a chainsieve model file")
    require(len(content) >= _PREAMBLE.size + _LENGTH.size, f"{name} is cut off")
    _, version, checksum = _PREAMBLE.unpack_from(content)
    require(
        version == FORMAT_VERSION,
        f"{name} has model format {version}, and this release reads format {FORMAT_VERSION}: "
        "upgrade chainsieve",
    )
    body = memoryview(content)[_PREAMBLE.size :]
    require(hashlib.sha256(body).digest() == checksum, f"{name} is cut off or damaged")
    end = _LENGTH.size + _LENGTH.unpack_from(body)[0]
    try:
        require(end % _ALIGNMENT == 0, "its arrays are misaligned")
        check_depth(description := bytes(body[_LENGTH.size : end]))
        model: Model = _PartReader(body[end:]).read(json.loads(description.decode()), Model)
    except InputError as error:
        raise InputError(f"{name} is not a usable model: {error}") from error
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, TooDeep) as error:
        raise InputError(f"{name} is not a usable model: its description is malformed") from error
    vars(model)["id"] = model_id(content)
    return model


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _encode(value: Any, arrays: bytearray) -> Any:
    if isinstance(value, np.ndarray):
        require(value.dtype.kind in "biufSU", f"a model cannot hold an array of {value.dtype}")
        little = value.astype(value.dtype.newbyteorder("<"), copy=False)
        arrays += little.tobytes() + bytes(-little.nbytes % _ALIGNMENT)
        return {"dtype": little.dtype.str, "shape": value.shape}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, dict):
        return {key: _encode(item, arrays) for key, item in value.items()}
    if type(value) not in _PART_NAMES:
        return value
    return {"part": _PART_NAMES[type(value)]} | {
        name: getattr(value, name)
        if kind == dict[str, Any]
        else _encode(getattr(value, name), arrays)
        for name, kind in _field_types(type(value)).items()
    }


def _field_types(part: type) -> dict[str, Any]:
    return {field.name: field.type for field in dataclasses.fields(part)}


class _PartReader:
    """Builds parts from their description, holding each value to its field's annotation."""

    def __init__(self, arrays: memoryview) -> None:
        self._unread = arrays
        self._depth = 0

    def read(self, value: Any, annotation: Any) -> Any:
        if annotation is Any:
            return value
        kind, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
        if kind is float:
            require(type(value) in (int, float) and math.isfinite(value), "a number is not finite")
            return float(value)
        written_as = kind if kind in (int, str, bool) else list if kind is tuple else dict
        require(type(value) is written_as, "a value has the wrong type")
        if kind in (int, str, bool):
            return value
        if kind is tuple:
            return tuple(self.read(item, arguments[0]) for item in value)
        if kind is dict:
            return {key: self.read(item, arguments[1]) for key, item in value.items()}
        if not isinstance(kind, type) or kind is np.ndarray:
            return self._array(value)
        part = _PARTS.get(value["part"])
        if part is None or not issubclass(part, kind):
            raise InputError(f"it has a part that this release does not know, {value['part']!r}")
        self._depth += 1
        require(self._depth <= MAX_NESTING, "its parts are nested too deeply")
        fields = {name: self.read(value[name], held) for name, held in _field_types(part).items()}
        self._depth -= 1
        return part(**fields)

    def _array(self, value: dict[str, Any]) -> Any:
        name, shape = self.read(value["dtype"], str), self.read(value["shape"], tuple[int, ...])
        require(
            name[0] in "<|" and name[1] in "biufSU" and name[2:].isdigit(),
            "an array's type is unknown",
        )
        dtype = np.dtype(name)
        require(
            dtype.itemsize and len(shape) <= 8 and all(0 <= n <= MAX_FILE_BYTES for n in shape),
            "an array has an impossible shape",
        )
        size = math.prod(shape) * dtype.itemsize
        require(size <= len(self._unread), "an array is larger than the file")
        array = np.frombuffer(self._unread[:size], dtype).reshape(shape).copy()
        self._unread = self._unread[size + -size % _ALIGNMENT :]
        return array

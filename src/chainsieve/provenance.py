"""What a result was checked against, so that it can be proved later."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from chainsieve import __version__
from chainsieve.storage import replacing

if TYPE_CHECKING:
    from chainsieve.entities.lists import AddressLists
    from chainsieve.models.model import Model

SUFFIX = ".provenance"


@dataclass(frozen=True, slots=True)
class ListUsed:
    name: str
    kind: str
    date: str
    addresses: int
    origin: str


@dataclass(frozen=True, slots=True)
class Provenance:
    models: Mapping[str, str]
    """Each model's id, by what it scores."""
    lists: tuple[ListUsed, ...]
    unavailable: tuple[str, ...]
    """What could have changed a verdict and was not had."""
    chain: str | None = None
    time: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    version: str = __version__

    @classmethod
    def of(
        cls,
        models: Iterable["Model"] = (),
        lists: "AddressLists | None" = None,
        unavailable: Iterable[str] = (),
        chain: str | None = None,
    ) -> "Provenance":
        """The record of a check made now. Leave `lists` out where they play no part."""
        missing = list(dict.fromkeys(unavailable))
        used: tuple[ListUsed, ...] = ()
        if lists is not None:
            used = tuple(
                ListUsed(each.name, each.kind.value, each.date, len(each.entries), each.origin)
                for each in lists.lists
            )
            missing += lists.problems if lists.block_lists else ["block lists"]
        return cls({model.subject: model.id for model in models}, used, tuple(missing), chain)

    def __str__(self) -> str:
        tools = [f"chainsieve {self.version}"]
        tools += [f"{subject} model {model}" for subject, model in self.models.items()]
        tools += [f"list {each.name} ({each.date})" for each in self.lists]
        where = f" on {self.chain}" if self.chain else ""
        text = f"Checked{where} at {self.time:%Y-%m-%d %H:%M:%S} UTC with {', '.join(tools)}."
        return f"{text} Not available: {'; '.join(self.unavailable)}." if self.unavailable else text

    def as_json(self) -> dict[str, Any]:
        record: dict[str, Any] = msgspec.to_builtins(self)
        return record

    def in_brief(self) -> dict[str, Any]:
        """The form that each JSON row carries. It has only the day, so that reruns are equal."""
        return {
            "date": self.time.date().isoformat(),
            "version": self.version,
            "chain": self.chain,
            "models": dict(self.models),
            "lists": {each.name: each.date for each in self.lists},
            "unavailable": self.unavailable,
        }

    def save_beside(self, output: Path) -> None:
        """Write the record as JSON, tied to the output by its SHA-256."""
        with output.open("rb") as written:
            digest = hashlib.file_digest(written, "sha256").hexdigest()
        record = {"file": output.name, "sha256": digest, **self.as_json()}
        with replacing(output.with_name(output.name + SUFFIX)) as scratch:
            scratch.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")

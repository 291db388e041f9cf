"""What heads every report: what it is about, when it was made, from what, and with what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from chainsieve.provenance import Provenance


@dataclass(frozen=True, slots=True)
class About:
    title: str
    subjects: Sequence[str] = ()
    files: Sequence[str] = ()
    """As the user gave them. A report is for sending, so it shows only their names."""
    provenance: Provenance = field(default_factory=Provenance.of)
    models: Sequence[str] = ()
    """Those that were tested, as opposed to the provenance's, which gave verdicts."""

    @property
    def file_names(self) -> list[str]:
        return [PurePath(file).name for file in self.files]

    def without_folders(self, text: str) -> str:
        """The text, with each file called by its name alone."""
        for file in sorted(self.files, key=len, reverse=True):
            text = text.replace(file, PurePath(file).name)
        return text

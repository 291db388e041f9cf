"""Reading the folder of lists again while a service runs, without losing a list to an accident."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from chainsieve.entities.store import AddressList, folder_state, stored_list, was_removed
from chainsieve.errors import InputError
from chainsieve.progress import log


@dataclass(frozen=True, slots=True)
class Snapshot:
    """The last good copy of each list, by the name of its file."""

    lists: Mapping[str, AddressList] = field(default_factory=dict)
    files: Mapping[str, object] = field(default_factory=dict)
    """The folder's state when it was read."""
    damaged: Mapping[str, str] = field(default_factory=dict)
    """Why each of these files could not be read."""
    vanished: frozenset[str] = frozenset()
    folder_problem: str = ""

    @property
    def problems(self) -> tuple[str, ...]:
        problems = [self.folder_problem, *self.damaged.values()]
        if self.vanished:
            problems.append(
                f"the files of the lists {', '.join(sorted(self.vanished))} have vanished, and "
                "their last copies are in use: restore them, or restart to go on without them"
            )
        return tuple(filter(None, problems))

    def renewed(self) -> "Snapshot":
        """The folder as it is now; this very snapshot if nothing has changed."""
        try:
            files = folder_state()
        except InputError as error:
            problem = str(error)
            return self if problem == self.folder_problem else replace(self, folder_problem=problem)
        if files == self.files and not self.folder_problem:
            return self
        vanished = self._vanished(files)
        lists = {name: self.lists[name] for name in self.lists.keys() & {*files, *vanished}}
        damaged = {}
        for name, state in files.items():
            if state == self.files.get(name) and name not in self.damaged:
                continue
            try:
                if listed := stored_list(name):
                    lists[name] = listed
            except InputError as error:
                damaged[name] = str(error)
        for name in sorted(self.lists.keys() - lists.keys()):
            log.warning("The list %s was removed.", name)
        return Snapshot(dict(sorted(lists.items())), files, damaged, vanished)

    def _vanished(self, files: Mapping[str, object]) -> frozenset[str]:
        """One file deleted among others was meant to go. All at once is a lost folder or mount."""
        gone = {name for name in self.lists if name not in files and not was_removed(name)}
        return frozenset(gone & self.vanished if self.lists.keys() & files.keys() else gone)

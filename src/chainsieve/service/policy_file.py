"""The service's policy file. No accident to it may put the defaults in a stricter one's place."""

import time

import msgspec

from chainsieve.errors import InputError
from chainsieve.screening.policy import Policy
from chainsieve.service.options import Options

_SECONDS_TO_SAVE = 0.5


def read_policy(options: Options) -> Policy:
    """Raises `InputError` or `OSError`, also for a file that is empty or gone."""
    policy = Policy()
    if path := options.policy:
        policy = Policy.load(path)
        if not path.read_text("utf-8-sig", "replace").strip():
            raise InputError(f"{path} is empty: write `version = 1` if you mean the defaults")
    return msgspec.structs.replace(policy, watch_only=True) if options.watch_only else policy


def changed_policy(options: Options, current: Policy) -> Policy | None:
    """The file's policy, if it differs and whoever is writing it has finished."""
    if options.policy is None:
        return None
    written = options.policy.stat().st_mtime
    if abs(time.time() - written) < _SECONDS_TO_SAVE:
        return None
    policy = read_policy(options)
    is_whole = options.policy.stat().st_mtime == written
    return policy if is_whole and policy.id != current.id else None

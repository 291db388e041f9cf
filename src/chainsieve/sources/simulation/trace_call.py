"""Simulating with `debug_traceCall`, which runs one call. Its changes are handed to the next."""

from collections.abc import Iterator, Sequence

from chainsieve.chain.effects import Log
from chainsieve.chain.encoding import from_hex, quantity
from chainsieve.chain.traces import inner_calls
from chainsieve.sources.rounds import Lookup, result_of
from chainsieve.sources.simulation.steps import CallResult, Json, Stage, failure_in_words

_CALLS = {"tracer": "callTracer", "tracerConfig": {"withLog": True}}
_CHANGES = {"tracer": "prestateTracer", "tracerConfig": {"diffMode": True}}
_EMPTY_SLOT = "0x" + "0" * 64


def run(stages: Sequence[Stage]) -> Lookup[list[CallResult]]:
    state: dict[str, Json] = {}
    steps = [(call, stage) for stage in stages for call in stage.calls]
    results = []
    for order, (call, (calls, block, overrides)) in enumerate(steps, 1):
        for address, account in overrides.items() if call is calls[0] else ():
            state.setdefault(address, {}).update(account)
        tracers = (_CALLS,) if order == len(steps) else (_CALLS, _CHANGES)
        setting = {"stateOverrides": state, "blockOverrides": block}
        tree, *changes = yield [
            ("debug_traceCall", [call, "latest", tracer | setting]) for tracer in tracers
        ]
        results.append(_result(result_of(tree)))
        for change in changes:
            _apply(result_of(change), state)
    return results


def written(stage: Stage, count: int) -> Lookup[dict[str, dict[str, str]]]:
    """The slots that the stage's last `count` calls change, with their new values, by contract."""
    state: dict[str, Json] = {address: dict(account) for address, account in stage.state.items()}
    last: dict[str, Json] = {}
    for left, call in zip(range(len(stage.calls), 0, -1), stage.calls, strict=True):
        setting = {"stateOverrides": state, "blockOverrides": stage.block}
        [changes] = yield [("debug_traceCall", [call, "latest", _CHANGES | setting])]
        for kept in (state, last) if left <= count else (state,):
            _apply(result_of(changes), kept)
    return {address: account.get("stateDiff", {}) for address, account in last.items()}


def _result(tree: Json) -> CallResult:
    returned = from_hex(tree.get("output") or "0x")
    if tree.get("error"):
        last = (tree.get("calls") or [{}])[-1].get("input", "")[2:10]
        return CallResult(failure_in_words(returned, tree["error"]), returned, [], [], 0, last)
    [(_, inner)] = inner_calls([{"result": tree}], [None]).values()
    return CallResult(None, returned, list(_logs(tree)), inner)


def _logs(tree: Json) -> Iterator[Log]:
    """In the order in which they were emitted, without those of reverted calls."""
    waiting: list[Json] = [tree]
    while waiting:
        frame = waiting.pop()
        if "type" not in frame:
            yield {"topics": [], "data": "0x"} | frame
        elif not frame.get("error"):
            # A log's position counts the calls that its frame made before it.
            logs = [(quantity(log.get("position", 0)), 0, log) for log in frame.get("logs") or ()]
            calls = [(at, 1, call) for at, call in enumerate(frame.get("calls") or ())]
            ordered = sorted([*logs, *calls], key=lambda entry: entry[:2])
            waiting += (entry for _, _, entry in reversed(ordered))


def _apply(changes: Json, state: dict[str, Json]) -> None:
    before, after = changes.get("pre") or {}, changes.get("post") or {}
    for address in before.keys() | after.keys():
        account = after.get(address, {})
        override = state.setdefault(address.lower(), {})
        override |= {key: account[key] for key in ("balance", "code") if key in account}
        if "nonce" in account:
            override["nonce"] = hex(quantity(account["nonce"]))
        # A slot that was cleared stands only under `pre`.
        slots = dict.fromkeys(before.get(address, {}).get("storage") or (), _EMPTY_SLOT)
        if slots := slots | (account.get("storage") or {}):
            override["stateDiff"] = override.get("stateDiff", {}) | slots

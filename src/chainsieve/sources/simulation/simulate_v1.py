"""Simulating with `eth_simulateV1`, which runs any number of calls in one request."""

from collections import Counter
from collections.abc import Sequence

from chainsieve.chain.encoding import from_hex, quantity
from chainsieve.chain.traces import InnerCall
from chainsieve.sources.node import Unavailable
from chainsieve.sources.rounds import Lookup, result_of
from chainsieve.sources.simulation.steps import CallResult, Json, Stage, failure_in_words

_COIN_TRACER = "0x" + "e" * 40
_PROBE = "0x" + "c5" * 20
# Returns the balance of each address in its calldata.
_BALANCES_CODE = "0x60005b3681101560155780353181526020016002565b366000f3"


def run(stages: Sequence[Stage]) -> Lookup[list[CallResult]]:
    blocks = [
        {"calls": calls, "blockOverrides": block, "stateOverrides": state}
        for calls, block, state in stages
    ]
    calls = [call for stage in stages for call in stage.calls]
    # Without validation the base fee is zero, which gives the simulation away.
    lifelike = all("gasPrice" in call for call in calls)
    request = {"blockStateCalls": blocks, "traceTransfers": True, "validation": lifelike}
    [answer] = yield [("eth_simulateV1", [request, "latest"])]
    made = [call for block in result_of(answer) for call in block["calls"]]
    return [_result(call, done) for call, done in zip(calls, made, strict=True)]


def _result(call: Json, done: Json) -> CallResult:
    error = done.get("error") or {}
    returned, gas = from_hex(done.get("returnData") or "0x"), quantity(done["gasUsed"])
    if quantity(done["status"]) == 0:  # Clients disagree on error codes, and on what logs remain.
        returned = returned or from_hex(error.get("data") or "0x")
        return CallResult(failure_in_words(returned, error.get("message")), returned, [], [], gas)
    logs, inner = [], []
    for log in done.get("logs") or ():
        if log["address"].lower() == _COIN_TRACER:
            sender, recipient = ("0x" + topic[-40:].lower() for topic in log["topics"][1:])
            inner.append(InnerCall(sender, recipient, int(log["data"], 16), "", False, False))
        else:
            logs.append(log)
    if inner and (inner[0].sender, hex(inner[0].value)) == (call["from"], call.get("value")):
        del inner[0]
    return CallResult(None, returned, logs, inner, gas)


def run_checked(stages: Sequence[Stage]) -> Lookup[list[CallResult]]:
    """For a node that logs coin in reverted calls, and none in self-destructs, as anvil does.

    The calls run again between two readings of balances, which say what really moved.
    """
    results = yield from run(stages)
    *earlier, (calls, block, state) = stages
    ends = [InnerCall(c["from"], c["to"], quantity(c["value"]), "", False, False) for c in calls]
    made = results[-len(calls) :]
    inner = [call for result in made for call in result.inner]
    parties = list(dict.fromkeys(party for move in (*ends, *inner) for party in move[:2]))
    reading = {
        "from": _PROBE,
        "to": _PROBE,
        "data": "0x" + "".join(p[2:].zfill(64) for p in parties),
    }
    if "gasPrice" in calls[0]:
        reading |= {"gasPrice": calls[0]["gasPrice"], "gas": hex(100_000 + 4000 * len(parties))}
    probed = {**state, _PROBE: {"code": _BALANCES_CODE, "balance": hex(1 << 100)}}
    again = yield from run([*earlier, Stage([reading, *calls, reading], block, probed)])
    before, after = again[-len(calls) - 2].returned, again[-1].returned

    if len(before) != 32 * len(parties) or len(after) != len(before):
        raise Unavailable("the node did not read the balances around the simulation")

    # What the logs give each party beyond what it really got.
    excess: Counter[str] = Counter()
    for at, party in enumerate(parties):
        word = slice(32 * at, 32 * at + 32)
        excess[party] = int.from_bytes(before[word]) - int.from_bytes(after[word])
    for call, end, result in zip(calls, ends, made, strict=True):
        excess[call["from"]] -= result.gas * quantity(call.get("gasPrice", 0))
        for sender, recipient, value, *_ in () if result.failure else (end, *result.inner):
            excess[sender] -= value
            excess[recipient] += value
    for result in reversed(made):
        for at in reversed(range(len(result.inner))):
            sender, recipient, value, *_ = result.inner[at]
            if excess[recipient] >= value:
                excess[recipient] -= value
                excess[sender] += value
                del result.inner[at]
    signer, callee, *_ = ends[-1]
    if excess[signer] < 0 < excess[callee]:
        value = min(-excess[signer], excess[callee])
        made[-1].inner.append(InnerCall(callee, signer, value, "", False, False))
    return results

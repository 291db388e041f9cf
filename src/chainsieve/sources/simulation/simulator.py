"""Simulating a request as the chain would run it, beside a bare run that scams can tell apart."""

import math
import threading
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any

from cachetools import LRUCache

from chainsieve.chain.effects import Effects, effects_of
from chainsieve.chain.networks import Network
from chainsieve.chain.transactions import Transaction
from chainsieve.errors import ServiceError
from chainsieve.sources.node import Call, RpcError, Unsupported, as_number
from chainsieve.sources.rounds import Lookup, result_of, together
from chainsieve.sources.simulation import simulate_v1, trace_call
from chainsieve.sources.simulation.abilities import Abilities, find_abilities
from chainsieve.sources.simulation.forgeries import forged_tokens, unproven_gains
from chainsieve.sources.simulation.pending import pending_before
from chainsieve.sources.simulation.records import Payment, keeps_record
from chainsieve.sources.simulation.resale import resell
from chainsieve.sources.simulation.results import Resale, Sale, Simulation, Trial
from chainsieve.sources.simulation.settings import Head, bare, funded, lifelike
from chainsieve.sources.simulation.steps import CallResult, Engine, Stage

NO_SIMULATION = "simulation (the node offers neither eth_simulateV1 nor debug_traceCall)"

# A call that names no gas gets a wallet's kind of limit first, since the block's is a tell.
_USUAL_GAS, _AMPLE_GAS = 600_000, 15_000_000
_SECONDS_UNTIL_ASKED_AGAIN = 60
_MOST_PROVEN = 100_000
_LATEST: Call = ("eth_getBlockByNumber", ["latest", False])


def _ask(*calls: Call) -> Lookup[list[Any]]:
    return list(map(result_of, (yield calls)))


class Simulator:
    """Keeps what a node offers and its latest block. Threads may share it."""

    def __init__(self, network: Network) -> None:
        self.abilities: Abilities | None = None
        self._seconds = math.ceil(network.block_seconds)
        self._proven: LRUCache[str, None] = LRUCache(_MOST_PROVEN)
        self._proven.update(dict.fromkeys(network.tokens))
        self._lock = threading.Lock()
        self._found = 0.0
        self._head: Head | None = None

    def prepare(self) -> Lookup[tuple[Abilities, Head]]:
        """Ask what is not known yet."""
        abilities, head = self.abilities, self._head
        is_due = time.monotonic() > self._found + _SECONDS_UNTIL_ASKED_AGAIN
        if abilities is None or (abilities.engine is None and is_due):
            abilities = self.abilities = yield from find_abilities()
            self._found = time.monotonic()
        if head is None:
            head = self._head = Head.of(*(yield from _ask(_LATEST)))
        return abilities, head

    def simulate(self, trial: Trial) -> Lookup[Simulation | None]:
        """`None` if the node cannot simulate this at all."""
        if not trial.runs_code:
            is_able = self.abilities is None or self.abilities.engine is not None
            return Simulation(Effects(inner=[])) if is_able else None
        try:
            return (yield from self._simulate(trial))
        except Unsupported:
            self.abilities = None
            return (yield from self._simulate(trial))

    def _simulate(self, trial: Trial) -> Lookup[Simulation | None]:
        """Guess that the chain has not moved and nothing is pending, and check both meanwhile."""
        abilities, head = yield from self.prepare()
        calls, first = trial.calls, trial.calls[0]
        if not _can_run(abilities, calls):
            return None
        tags = ["latest"] if first.nonce is not None else ["latest", "pending"]
        counts = (("eth_getTransactionCount", [first.sender, tag]) for tag in tags)
        state: Lookup[Any] = _ask(_LATEST, *counts)
        guess, latest = yield from together([self._run(abilities, head, (), calls), state])
        block, *nonces = _value(latest)
        self._head = now = Head.of(block)
        due = range(as_number(nonces[0]), first.nonce or as_number(nonces[-1]))
        before = yield from pending_before(first.sender, due, trial.pending)
        before = before if _can_run(abilities, before) else ()
        if before or (now != head and not abilities.is_faithful):
            guess = yield from self._run(abilities, now, before, calls)
        simulation: Simulation = _value(guess)
        forged = yield from self._forged(simulation.effects, trial, before)
        return simulation._replace(before=before, unseen=len(due) - len(before), forged=forged)

    def _forged(
        self, effects: Effects, trial: Trial, before: Sequence[Transaction]
    ) -> Lookup[tuple[str, ...]]:
        """The tokens whose logged gains are not real. Those logs are taken out of the effects."""
        if not (gains := unproven_gains(trial.accounts, effects, self._proven)):
            return ()
        forged = yield from forged_tokens(*(yield from self._rerun([*before, *trial.calls])), gains)
        with self._lock:
            self._proven.update({gain.asset: None for gain in gains if gain.asset not in forged})
        effects.movements = [moved for moved in effects.movements if moved.asset not in forged]
        effects.nfts = [moved for moved in effects.nfts if moved.asset not in forged]
        return tuple(sorted(forged))

    def _run(
        self,
        abilities: Abilities,
        head: Head,
        before: Sequence[Transaction],
        calls: Sequence[Transaction],
    ) -> Lookup[Simulation]:
        engine, everything = abilities.engine, [*before, *calls]
        assert engine is not None
        if abilities.is_faithful:  # It counts blocks itself, so a head that has moved is no harm.
            when, plain = {}, [Stage([]), bare(everything, {})]
        else:
            when = head.after(1, self._seconds)
            plain = [bare(everything, head.after(2, self._seconds + 1))]
        real = self._lifelike(engine, head, everything, when, len(calls))
        runs = yield from together([real, _affordable(engine, plain)])
        results, bare_results = (_value(run)[-len(calls) :] for run in runs)
        is_same = [_seen(result) for result in results] == list(map(_seen, bare_results))
        revert = next((result.failure for result in results if result.failure), None)
        return Simulation(_effects(results), revert, None if is_same else _effects(bare_results))

    def _lifelike(
        self,
        engine: Engine,
        head: Head,
        calls: Sequence[Transaction],
        when: dict[str, str],
        own: int,
    ) -> Lookup[list[CallResult]]:
        results = yield from _affordable(engine, [lifelike(calls, head, _USUAL_GAS, when)])
        if any(
            r.failure and not tx.gas for tx, r in zip(calls[-own:], results[-own:], strict=True)
        ):
            ample = lifelike(calls, head, _AMPLE_GAS, when)
            return (yield from _affordable(engine, [ample]))
        return results

    def _rerun(self, calls: Sequence[Transaction]) -> Lookup[tuple[Engine, Stage]]:
        """The calls again, for a run in which only tokens matter, so any `eth_simulateV1` does."""
        abilities, head = yield from self.prepare()
        is_quick = abilities.is_faithful or (abilities.simulates and all(tx.to for tx in calls))
        engine = simulate_v1.run if is_quick else trace_call.run
        when = {} if abilities.is_faithful else head.after(1, self._seconds)
        return engine, lifelike(calls, head, _AMPLE_GAS // 2, when)

    def keeps_record(self, payment: Payment) -> Lookup[bool | None]:
        """`None` if the node has no tracer, since nothing else shows storage."""
        abilities, head = yield from self.prepare()
        if not abilities.traces:
            return None
        stage = lifelike(payment.calls, head, _AMPLE_GAS, head.after(1, self._seconds))
        return (yield from keeps_record(funded(stage), payment))

    def sell(self, resale: Resale) -> Lookup[Sale]:
        abilities, head = yield from self.prepare()
        engine, purchase = yield from self._rerun(resale.calls)
        sale = yield from resell(engine, resale, head, purchase)
        if sale.revert and abilities.traces and engine is not trace_call.run:
            return (yield from resell(trace_call.run, resale, head, purchase))  # It shows where.
        return sale


def _can_run(abilities: Abilities, calls: Sequence[Transaction]) -> bool:
    if abilities.engine is simulate_v1.run_checked:
        return all(tx.to is not None for tx in calls)  # Anvil's refuses a creation.
    return abilities.engine is not None


def _affordable(engine: Engine, stages: Sequence[Stage]) -> Lookup[list[CallResult]]:
    """A sender who cannot pay now may be able to later, so that must not end the check."""
    try:
        return (yield from engine(stages))
    except Unsupported:
        raise
    except RpcError:
        return (yield from engine([funded(stage) for stage in stages]))


def _value(answer: Any) -> Any:
    if isinstance(answer, ServiceError):
        raise answer
    return answer


def _seen(result: CallResult) -> object:
    logs = [(log["address"], log["topics"], log["data"]) for log in result.logs]
    return bool(result.failure), logs, result.inner


def _effects(results: Sequence[CallResult]) -> Effects:
    """A batch stands or falls as one."""
    if any(result.failure for result in results):
        return Effects(failed=True, inner=[])
    effects = effects_of(chain.from_iterable(result.logs for result in results))
    effects.inner = [call for result in results for call in result.inner]
    return effects

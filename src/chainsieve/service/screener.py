"""Screening under the lists, the policy and the gas prices that are in force at the moment."""

import threading
import time
from collections.abc import Callable, Sequence

from chainsieve.chain.effects import Effects
from chainsieve.chain.networks import Network
from chainsieve.chain.requests import Request
from chainsieve.entities.lists import AddressLists
from chainsieve.findings import Finding, Verdict
from chainsieve.screening.case import Moment
from chainsieve.screening.decision import Decision
from chainsieve.screening.gathering import Gatherer
from chainsieve.screening.memory import Memory
from chainsieve.screening.policy import Policy
from chainsieve.screening.rule import Action
from chainsieve.screening.rules import not_screened
from chainsieve.screening.screener import Screener, Setting

_REMEMBERED = 50_000
_MOST_SECONDS_TOGETHER = 30


def stops_unchecked(policy: Policy) -> bool:
    """Whether the policy prefers safety to availability."""
    action = policy.action_for(Finding(not_screened.ID, Verdict.UNKNOWN, ""))
    return action.stops and policy.enables(not_screened.ID) and not policy.watch_only


class LiveScreener:
    """`lists` and `policy` are replaced whole, so a swap disturbs no request that has begun."""

    def __init__(
        self,
        gatherer: Gatherer,
        network: Network,
        lists: AddressLists,
        policy: Policy,
        model_ids: Callable[[], tuple[str, str]],
    ) -> None:
        self.network, self.lists, self.policy = network, lists.on_chain(network), policy
        self.model_ids = model_ids
        self.gas_prices: tuple[int | None, int | None] = None, None
        """The base fee, and what is usually paid."""
        self.memory = Memory(_REMEMBERED)
        """What the guard has just sent on, which no block has shown yet."""
        self._screener = Screener(gatherer, self.memory)
        self._refreshing = threading.Lock()

    def refresh_lists(self) -> AddressLists:
        with self._refreshing:  # An older reading must not land on top of a newer one.
            self.lists = self.lists.refreshed()
            return self.lists

    def setting(self, moment: Moment | None = None) -> Setting:
        moment = moment or Moment(int(time.time()), *self.gas_prices)
        return Setting(self.network, self.lists, self.policy, moment)

    def screen(self, request: Request, deadline: float | None = None) -> Decision:
        """Judge a request with all look-ups. Sends and records nothing."""
        return self._screener.screen(request, self.setting(), deadline=deadline)

    def screen_in_order(self, requests: Sequence[Request], deadline: float) -> list[Decision]:
        """Judge each as if those before it had been sent."""
        if len(requests) == 1:
            return [self.screen(requests[0], deadline)]
        screener, setting, decisions = self._screener.scratch(), self.setting(), []
        last_deadline = deadline + _MOST_SECONDS_TOGETHER
        for request in requests:
            decisions.append(decision := screener.screen(request, setting, deadline=deadline))
            if not decision.action.stops:
                screener.learn(decision)
            if time.monotonic() < deadline:  # A node that hangs gets no second budget.
                deadline = min(time.monotonic() + setting.policy.lookup_seconds, last_deadline)
        return decisions

    def learn(self, decision: Decision, effects: Effects | None = None) -> None:
        """Remember a request that the node took. Give `effects` if it has been mined."""
        self._screener.learn(decision, effects)

    def stopping(self, decision: Decision) -> list[Finding]:
        """The findings that hold or reject it, or would but for watch-only mode."""
        stops = Action.HOLD, Action.REJECT
        return [found for found in decision.findings if self.policy.action_for(found) in stops]

    def must_wait(self, decision: Decision) -> bool:
        """Whether a look-up failed that the policy will not go without, whatever else was found."""
        actions = map(self.policy.action_for, decision.findings)
        return decision.action.stops and Action.RETRY in actions

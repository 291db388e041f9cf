"""The policy: the only place where findings become actions."""

import hashlib
import os
import tomllib
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Any

import msgspec

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.intents import Act
from chainsieve.chain.networks import ETHEREUM, NETWORKS, Network
from chainsieve.chain.tokens import ETHER, Token
from chainsieve.errors import InputError
from chainsieve.findings import Finding, Verdict
from chainsieve.screening.case import Case
from chainsieve.screening.rule import Action, Rule, Settings
from chainsieve.screening.rules import RULES
from chainsieve.screening.rules.listed_address import UNEXPLAINED
from chainsieve.tables.files import read_text

_GENERAL_ACTIONS = {
    Verdict.LOW: Action.FORWARD,
    Verdict.UNKNOWN: Action.FORWARD,
    Verdict.ELEVATED: Action.WARN,
    Verdict.HIGH: Action.HOLD,
}


_Kind = tuple[frozenset[Act], bool, bool]


def _kind(case: Case) -> _Kind:
    """Its acts, whether contracts moved or approved anything, and whether it is mined."""
    did = case.effects
    eventful = did is not None and bool(did.movements or did.nfts or did.inner or did.approvals)
    return case.acts, eventful, case.is_mined


class _Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    dollars: Annotated[float, msgspec.Meta(ge=0, le=1e12)]
    decimals: Annotated[int, msgspec.Meta(ge=0, le=77)] | None = None


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """A policy file's content. `Policy()` is the default."""

    version: Annotated[int, msgspec.Meta(ge=1, le=1)] = 1
    watch_only: bool = False
    hold_minutes: Annotated[float, msgspec.Meta(gt=0, le=525_600)] = 60.0
    lookup_seconds: Annotated[float, msgspec.Meta(gt=0, le=60)] = 2.0
    always_forward_revocations: bool = True
    forward_unknown_types: bool = False
    extra_methods: tuple[str, ...] = ()
    actions: dict[Verdict, Action] = {}
    rules: dict[str, dict[str, bool | float | str]] = {}
    prices: dict[str, _Price] = {}

    def __post_init__(self) -> None:
        for name, chosen in self.rules.items():
            if name not in RULES:
                raise InputError(f"no rule is named {name!r}: choose from {', '.join(RULES)}")
            for key, value in chosen.items():
                _check_rule_entry(RULES[name], key, value)
        for method in self.extra_methods:
            if any(word in method.lower() for word in ("send", "sign", "submit")):
                raise InputError(f"extra_methods cannot hold {method}: it may submit or sign")
        self.priced(ETHEREUM)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Policy":
        """Read a TOML file. Raises `InputError`, also for a misspelt key."""
        try:
            return msgspec.convert(tomllib.loads(read_text(path)), cls)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
            raise InputError(f"{path}: {error}") from None

    @cached_property
    def document(self) -> dict[str, Any]:
        """The policy with every default spelled out, for the audit log."""
        rules = {
            rule.id: {**settings, **{v.value: self._action(rule, v).value for v in Verdict}}
            for rule, settings in self.active_rules
        }
        return {**msgspec.to_builtins(self), "rules": rules}

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.document, order="sorted")).hexdigest()[:12]

    @cached_property
    def active_rules(self) -> list[tuple[Rule, Settings]]:
        return [(rule, self._settings(rule)) for rule in RULES.values() if self.enables(rule.id)]

    def _settings(self, rule: Rule) -> Settings:
        chosen = self.rules.get(rule.id, {})
        return {key: float(chosen.get(key, usual)) for key, usual in rule.settings.items()}

    def enables(self, rule: str) -> bool:
        return bool(self.rules.get(rule, {}).get("enabled", True))

    def rules_for(self, case: Case) -> list[tuple[Rule, Settings]]:
        """The active rules that could fire on the case."""
        key = acts, eventful, is_mined = _kind(case)
        if (found := self._by_case.get(key)) is None:
            found = self._by_case[key] = [
                (rule, settings)
                for rule, settings in self.active_rules
                if rule.judges_mined or not is_mined
                if rule.acts is None
                or not acts.isdisjoint(rule.acts)
                or (eventful and rule.reads_effects)
            ]
        return found

    def cases_by_rule(self, cases: Iterable[Case]) -> list[tuple[Rule, Settings, list[Case]]]:
        """The same for many cases. A rule stands once for each kind of case."""
        alike: dict[_Kind, list[Case]] = {}
        for case in cases:
            alike.setdefault(_kind(case), []).append(case)
        return [(*active, some) for some in alike.values() for active in self.rules_for(some[0])]

    @cached_property
    def _by_case(self) -> dict[_Kind, list[tuple[Rule, Settings]]]:
        return {}

    def can_stop(self, rule: Rule) -> bool:
        return rule.id in self._stopping

    @cached_property
    def _stopping(self) -> set[str]:
        return {
            rule.id
            for rule in RULES.values()
            for severity in (Verdict.ELEVATED, rule.worst)
            if self._action(rule, severity).stops
        }

    def priced(self, network: Network) -> Network:
        """The network with this policy's prices. Raises `InputError` if one lacks its decimals."""
        tokens = {}
        for name, price in self.prices.items():
            asset = ETHER if name == ETHER else parse_address(name)
            known = network.tokens.get(asset)
            if known is not None:
                decimals = known.decimals if price.decimals is None else price.decimals
                tokens[asset] = Token(known.symbol, decimals, price.dollars)
            elif price.decimals is not None:
                tokens[asset] = Token(f"of token {asset}", price.decimals, price.dollars)
            elif not any(asset in other.tokens for other in NETWORKS):
                raise InputError(f"the price of {asset} needs its decimals too")
        return network.with_tokens(tokens)

    def action_for(self, finding: Finding) -> Action:
        action = self._action(RULES[finding.id], finding.severity)
        # A party whose role is not known may as well be the target of a freeze, so a person looks.
        is_unsure = action is Action.REJECT and finding.evidence.get("role") == UNEXPLAINED
        return Action.HOLD if is_unsure else action

    def _action(self, rule: Rule, severity: Verdict) -> Action:
        if chosen := self.rules.get(rule.id, {}).get(severity):
            return Action(str(chosen))
        general = self.actions.get(severity, _GENERAL_ACTIONS[severity])
        # Whoever stops every `unknown` means a failed look-up too.
        if severity is Verdict.UNKNOWN and general.stops:
            return general
        return rule.actions.get(severity, general)


def _check_rule_entry(rule: Rule, key: str, value: bool | float | str) -> None:
    defaults = {"enabled": True, **rule.settings}
    if key in tuple(Verdict):
        valid, expected = value in tuple(Action), f"one of {', '.join(Action)}"
    elif key not in defaults:
        known = ", ".join([*Verdict, *defaults])
        raise InputError(f"rules.{rule.id} has no key {key!r}: choose from {known}")
    elif isinstance(defaults[key], bool):
        valid, expected = isinstance(value, bool), "true or false"
    else:
        valid, expected = type(value) in (int, float) and float(value) >= 0, "a number from 0 up"
    if not valid:
        raise InputError(f"rules.{rule.id}.{key} must be {expected}")

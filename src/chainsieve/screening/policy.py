"""The policy: the only place where findings become actions."""

import hashlib
import os
import tomllib
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any

import msgspec

from chainsieve.chain.addresses import parse_address
from chainsieve.chain.tokens import ETHER, KNOWN_TOKENS, Token
from chainsieve.errors import InputError
from chainsieve.findings import Finding, Verdict
from chainsieve.screening.rule import Action, Rule, Settings
from chainsieve.screening.rules import RULES
from chainsieve.tables.files import read_text

_GENERAL_ACTIONS = {
    Verdict.LOW: Action.FORWARD,
    Verdict.UNKNOWN: Action.FORWARD,
    Verdict.ELEVATED: Action.WARN,
    Verdict.HIGH: Action.HOLD,
}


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
        _ = self.tokens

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

    @cached_property
    def tokens(self) -> Mapping[str, Token]:
        tokens = dict(KNOWN_TOKENS)
        for name, price in self.prices.items():
            asset = name if name == ETHER else parse_address(name)
            if price.decimals is not None:
                tokens[asset] = Token(asset, price.decimals, price.dollars)
            elif asset in tokens:
                tokens[asset] = tokens[asset]._replace(dollars=price.dollars)
            else:
                raise InputError(f"the price of {asset} needs its decimals too")
        return tokens

    def action_for(self, finding: Finding) -> Action:
        return self._action(RULES[finding.id], finding.severity)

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

"""The one verdict on a contract's code: every detector, and the code that it hands its work to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from chainsieve import kernels
from chainsieve.chain.addresses import is_address
from chainsieve.contracts.analysis.behaviour import Form, Unjudgeable, read_behaviour
from chainsieve.contracts.analysis.proxies import (
    ChainReader,
    Proxy,
    delegate_of,
    find_libraries,
    find_proxy,
)
from chainsieve.contracts.detectors.detection import Kind, Reason
from chainsieve.contracts.holders import Privileges
from chainsieve.contracts.samples import sample
from chainsieve.contracts.verdict import LearnedDetectors, Scored, own_verdict
from chainsieve.errors import ServiceError
from chainsieve.findings import Assessment, Verdict
from chainsieve.models.files import shipped_model
from chainsieve.models.model import Model

MAX_PROXY_HOPS = 4
MAX_LIBRARIES = 12
NOT_FETCHED = "not-fetched"
"""The finding that a look-up failed. Such an assessment holds for the moment only."""

_BATCH = 32
# From here on the analysis alone would use up the interpreter's allowance.
_BYTES_WORTH_COMPILING = 16_000


@dataclass(frozen=True, slots=True)
class _Setting:
    """Where the code runs. A line of proxies all runs on one account's storage."""

    account: str | None
    chain: ChainReader | None
    as_delegate: bool
    hops_left: int = MAX_PROXY_HOPS


class ContractScorer:
    """Judges bytecode. It keeps no state between calls, so threads may share it.

    `model` takes the place of the shipped Ponzi model. The other detectors run beside it.
    """

    def __init__(self, model: Model | None = None) -> None:
        self.model = model or shipped_model("contracts")
        self._learned = LearnedDetectors(self.model)

    def warm_up(self) -> None:
        """Load the compiled kernels now, so that no later call waits for them."""
        kernels.always_compile()
        self.assess(sample("doubler").creation)

    def assess(
        self,
        code: bytes,
        subject: str = "",
        *,
        form: Form = "auto",
        chain: ChainReader | None = None,
        as_delegate: bool = False,
    ) -> Assessment:
        """The verdict on creation or runtime code. With a chain, proxies are followed.

        What the code keeps in storage can be looked up only if `subject` is its address.
        `as_delegate` judges it as what a wallet would run after an EIP-7702 delegation.
        """
        return self.assess_many([code], [subject], form=form, chain=chain, as_delegate=as_delegate)[
            0
        ]

    def assess_address(
        self,
        address: str,
        chain: ChainReader,
        *,
        code: bytes | None = None,
        as_delegate: bool = False,
    ) -> Assessment:
        """The verdict on the code at an address, which is fetched unless it is given."""
        code = chain.get_code(address) if code is None else code
        return self.assess(code, address, form="runtime", chain=chain, as_delegate=as_delegate)

    def assess_many(
        self,
        codes: Sequence[bytes],
        subjects: Sequence[str] | None = None,
        *,
        form: Form = "auto",
        chain: ChainReader | None = None,
        as_delegate: bool = False,
    ) -> list[Assessment]:
        """The verdict on each code. Equal codes are analysed once."""
        names = subjects or [""] * len(codes)
        rows: dict[bytes, list[int]] = {}
        for row, (code, _) in enumerate(zip(codes, names, strict=True)):
            rows.setdefault(bytes(code), []).append(row)
        if sum(map(len, rows)) > _BYTES_WORTH_COMPILING and len(rows) > 1:
            kernels.always_compile()
        results = {}
        for code, scored in self._score(list(rows), form):
            judged: dict[str | None, Assessment] = {}
            for row in rows[code]:
                account = names[row].lower() if chain and is_address(names[row]) else None
                if account not in judged:
                    judged[account] = self._judge(scored, _Setting(account, chain, as_delegate))
                results[row] = replace(judged[account], subject=names[row])
        return [results[row] for row in range(len(codes))]

    def _score(self, codes: list[bytes], form: Form) -> Iterator[tuple[bytes, Scored | Reason]]:
        for start in range(0, len(codes), _BATCH):
            read = {}
            for code in codes[start : start + _BATCH]:
                try:
                    read[code] = read_behaviour(code, form)
                except Unjudgeable as cause:
                    yield code, Reason("no-code", str(cause))
            yield from zip(read, self._learned.score(list(read.values())), strict=True)

    def _judge(self, scored: Scored | Reason, setting: _Setting) -> Assessment:
        if isinstance(scored, Reason):
            return _unknown(scored)
        code, flow = scored.behaviour.code, scored.behaviour.flow
        if proxy := find_proxy(code, flow):
            setting = replace(setting, as_delegate=setting.as_delegate or bool(delegate_of(code)))
        elif not flow.runs and flow.complete and not (flow.loses_track or flow.jumps_past_end):
            sentence = "these bytes do not run as EVM code: every path ends in a fault"
            return _unknown(Reason("no-code", sentence))
        own = _own_verdict(scored, setting)
        if own.kind:
            return own
        if proxy:
            return self._follow(proxy, f"this is {proxy.kind}", setting)
        return self._with_libraries(own, find_libraries(code, flow), setting)

    def _follow(self, proxy: Proxy, what: str, setting: _Setting) -> Assessment:
        """The verdict on the code that this one runs."""
        chain, account = setting.chain, setting.account
        preposition = "at" if proxy.is_library else "for"
        to = f"{what} {preposition} {proxy.address}" if proxy.address else what
        if chain is None or not (proxy.address or account):
            needed = "a node or explorer" if proxy.address else "its address and a node or explorer"
            return _unknown(Reason("proxy", f"{to}, which takes {needed} to follow"))
        try:
            target = proxy.target(chain, account) if setting.hops_left else None
            code = chain.get_code(target) if target else b""
        except ServiceError as error:
            return _unknown(Reason(NOT_FETCHED, f"{to}, and following it failed: {error}"))
        if not code:
            return _unknown(Reason("proxy", f"{to}, and no code was found behind it"))
        _, scored = next(self._score([code], "runtime"))
        judged = self._judge(scored, replace(setting, hops_left=setting.hops_left - 1))
        sentence = f"{what}, and the verdict is on the code at {target}"
        hop = Reason("proxy", sentence, {"implementation": target}).finding(judged.verdict)
        return replace(judged, findings=(*judged.findings, hop))

    def _with_libraries(
        self, own: Assessment, libraries: list[Proxy], setting: _Setting
    ) -> Assessment:
        """Code is `low` only if its libraries are too."""
        # A library's own libraries count, but no more, so that the look-ups stay few.
        inner = replace(setting, hops_left=min(setting.hops_left, 2))
        for number, library in enumerate(libraries):
            allowed = inner if number < MAX_LIBRARIES else replace(inner, hops_left=0)
            judged = self._follow(library, "part of its work is done by a library", allowed)
            # Only its caller tests who may use a library, so its functions all look unguarded.
            if judged.verdict == Verdict.UNKNOWN or judged.kind == Kind.PONZI:
                facts = [each for each in own.findings if each.id != "no-scheme"]
                return replace(judged, findings=(*judged.findings, *facts))
        return own


def _own_verdict(scored: Scored, setting: _Setting) -> Assessment:
    if setting.chain is None:
        return own_verdict(scored, Privileges(), setting.as_delegate)
    try:
        privileges = Privileges.look_up(scored.behaviour, setting.chain, setting.account)
    except ServiceError as error:
        judged = own_verdict(scored, Privileges(), setting.as_delegate)
        failure = Reason(NOT_FETCHED, f"who holds its privileges is not known: {error}")
        return replace(judged, findings=(*judged.findings, failure.finding(Verdict.UNKNOWN)))
    return own_verdict(scored, privileges, setting.as_delegate)


def _unknown(reason: Reason) -> Assessment:
    return Assessment("", Verdict.UNKNOWN, None, (reason.finding(Verdict.UNKNOWN),))

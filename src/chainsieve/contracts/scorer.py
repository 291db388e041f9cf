"""The Ponzi verdict on a contract's code."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from chainsieve import kernels
from chainsieve.chain.addresses import is_address
from chainsieve.contracts.analysis.behaviour import Behaviour, Form, Unjudgeable, read_behaviour
from chainsieve.contracts.analysis.proxies import ChainReader, Proxy, find_proxy
from chainsieve.contracts.features import FEATURE_NAMES, contract_features
from chainsieve.contracts.fingerprints import SKETCH_SIZE, similarities, sketch
from chainsieve.contracts.reasons import Reason, behaviour_reasons, why_not_a_scheme
from chainsieve.contracts.samples import sample
from chainsieve.errors import InputError, ServiceError
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.models.files import shipped_model
from chainsieve.models.model import Model

MAX_PROXY_HOPS = 4
_FLAGGED = (Verdict.ELEVATED, Verdict.HIGH)
_BATCH = 256
# From here on the analysis alone would use up the interpreter's allowance.
_BYTES_WORTH_COMPILING = 16_000


class ContractScorer:
    """Judges bytecode. It keeps no state between calls, so threads may share it."""

    def __init__(self, model: Model | None = None) -> None:
        self.model = model or shipped_model("contracts")
        if self.model.subject != "contracts":
            raise InputError(f"this model scores {self.model.subject}, not contracts")
        if self.model.feature_names != FEATURE_NAMES:
            raise InputError("this model reads contract features that this version does not make")
        self._source = f"contract model {self.model.id}"
        empty = np.empty((0, SKETCH_SIZE), np.uint32)
        self._sketches = self.model.attachments.get("family_sketches", empty)
        self._families = self.model.attachments.get("family_names", np.empty(0, str))
        if self._families.ndim != 1 or self._sketches.shape != (len(self._families), SKETCH_SIZE):
            raise InputError("the model's sketches of Ponzi families are damaged")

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
    ) -> Assessment:
        """The verdict on creation or runtime code. With a chain, proxies are followed.

        A proxy that keeps its target in storage can be followed only if `subject` is its address.
        """
        return self.assess_many([code], [subject], form=form, chain=chain)[0]

    def assess_address(
        self, address: str, chain: ChainReader, *, code: bytes | None = None
    ) -> Assessment:
        """The verdict on the code at an address, which is fetched unless it is given."""
        code = chain.get_code(address) if code is None else code
        return self.assess(code, address, form="runtime", chain=chain)

    def assess_many(
        self,
        codes: Sequence[bytes],
        subjects: Sequence[str] | None = None,
        *,
        form: Form = "auto",
        chain: ChainReader | None = None,
    ) -> list[Assessment]:
        """The verdict on each code. Equal codes are analysed once."""
        distinct = list(dict.fromkeys(map(bytes, codes)))
        if sum(map(len, distinct)) > _BYTES_WORTH_COMPILING and len(distinct) > 1:
            kernels.always_compile()
        judged = {}
        for start in range(0, len(distinct), _BATCH):
            judged.update(self._judge(distinct[start : start + _BATCH], form))
        results = []
        for code, subject in zip(codes, subjects or [""] * len(codes), strict=True):
            own, proxy = judged[bytes(code)]
            account = subject.lower() if is_address(subject) else None
            results.append(replace(self._through(own, proxy, account, chain), subject=subject))
        return results

    def _judge(
        self, codes: list[bytes], form: Form
    ) -> dict[bytes, tuple[Assessment, Proxy | None]]:
        """Each code's own verdict, and the proxy that it is."""
        judged: dict[bytes, tuple[Assessment, Proxy | None]] = {}
        behaviours = {}
        for code in codes:
            try:
                behaviours[code] = read_behaviour(code, form)
            except Unjudgeable as cause:
                judged[code] = self._unknown(("no-code", str(cause), {})), None
        if behaviours:
            rows = np.stack([contract_features(behaviour) for behaviour in behaviours.values()])
            scores = self.model.predictor.scores(rows).tolist()
            for (code, behaviour), score in zip(behaviours.items(), scores, strict=True):
                proxy = find_proxy(behaviour.code, behaviour.flow)
                judged[code] = self._verdict(behaviour, score), proxy
        return judged

    def _verdict(self, behaviour: Behaviour, score: float) -> Assessment:
        verdict = self.model.thresholds.verdict(score)
        if not behaviour.flow.runs and behaviour.flow.complete:
            sentence = "these bytes do not run as EVM code: every path ends in a fault"
            return self._unknown(("no-code", sentence, {}))
        if verdict in _FLAGGED:
            headline = (
                "the code behaves like a Ponzi scheme"
                if behaviour.redistributes
                else "the code resembles known Ponzi schemes, but no payout to depositors was found"
            )
            reasons = [("ponzi-code", headline, {}), *behaviour_reasons(behaviour)]
            return self._assessment(verdict, score, [*reasons, *self._nearest_family(behaviour)])
        if not behaviour.fully_seen:
            sentence = (
                "the code has too many paths to follow them all, and those seen show no scheme"
            )
            return self._unknown(("too-complex", sentence, {}))
        return self._assessment(verdict, score, [("no-scheme", why_not_a_scheme(behaviour), {})])

    def _nearest_family(self, behaviour: Behaviour) -> list[Reason]:
        if not len(self._families):
            return []
        shares = similarities(sketch(behaviour.code), self._sketches)
        family, share = str(self._families[shares.argmax()]), float(shares.max())
        sentence = (
            f"the nearest known Ponzi family is that of {family}, with {share:.0%} similarity"
        )
        return [("nearest-family", sentence, {"family": family, "similarity": round(share, 2)})]

    def _through(
        self,
        judged: Assessment,
        proxy: Proxy | None,
        account: str | None,
        chain: ChainReader | None,
    ) -> Assessment:
        """The verdict at the end of a line of proxies, which all run on one account's storage."""
        hops: list[Reason] = []
        while proxy and judged.verdict not in _FLAGGED:
            what = f"this is {proxy.kind}"
            to = f"{what} for {proxy.address}" if proxy.address else what
            if chain is None or not (proxy.address or account):
                needed = (
                    "a node or explorer" if proxy.address else "its address and a node or explorer"
                )
                return self._unknown(("proxy", f"{to}, which takes {needed} to follow", {}))
            try:
                target = proxy.target(chain, account) if len(hops) < MAX_PROXY_HOPS else None
                code = chain.get_code(target) if target else b""
            except ServiceError as error:
                return self._unknown(
                    *hops, ("proxy", f"{to}, and following it failed: {error}", {})
                )
            if not code:
                return self._unknown(*hops, ("proxy", f"{to}, and no code was found behind it", {}))
            sentence = f"{what}, and the verdict is on the code at {target}"
            hops.append(("proxy", sentence, {"implementation": target}))
            judged, proxy = self._judge([code], "runtime")[code]
        if not hops:
            return judged
        return replace(judged, findings=judged.findings + self._findings(judged.verdict, hops))

    def _unknown(self, *reasons: Reason) -> Assessment:
        return self._assessment(Verdict.UNKNOWN, None, reasons)

    def _assessment(
        self, verdict: Verdict, score: float | None, reasons: Iterable[Reason]
    ) -> Assessment:
        return Assessment("", verdict, score, self._findings(verdict, reasons))

    def _findings(self, verdict: Verdict, reasons: Iterable[Reason]) -> tuple[Finding, ...]:
        return tuple(
            Finding(name, verdict, text, facts, self._source) for name, text, facts in reasons
        )

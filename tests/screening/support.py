"""A world that the tests describe, for the rules to look at."""

from chainsieve.chain.blocks import parse_receipt
from chainsieve.chain.networks import ETHEREUM
from chainsieve.chain.requests import Request, read_request
from chainsieve.chain.transactions import transaction_from_json
from chainsieve.entities.lists import AddressLists
from chainsieve.entities.store import AddressList
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.screening.case import Moment
from chainsieve.screening.facts import Code, Topic
from chainsieve.screening.gathering import Gatherer, Missing
from chainsieve.screening.memory import Memory
from chainsieve.screening.policy import Policy
from chainsieve.screening.screener import Screener, Setting
from tests.chain.blocks import START, transaction
from tests.chain.support import GWEI, address

ME = address("me")


def assessed(verdict):
    """An account model's verdict."""
    source = "account model 1"
    reason = Finding("topic", Verdict(verdict), "a reason", {"transactions": ["0x1"]}, source)
    return Assessment("", Verdict(verdict), 0.5, (reason,))


def contract(verdict="low", kind="ponzi", *facts):
    """Code with this verdict, and with plain facts of these ids."""
    findings = [Finding(id_, Verdict.LOW, "a fact") for id_ in facts]
    if verdict == "low":
        return Code(Assessment("", Verdict.LOW, 0.1, tuple(findings)))
    headline = Finding(f"{kind}-code", Verdict(verdict), "a headline")
    return Code(Assessment("", Verdict(verdict), 0.9, (headline, *findings), kind))


class World:
    """The source of every fact but simulations."""

    topics = frozenset(Topic) - {Topic.SIMULATION, Topic.SALE, Topic.RECORD}
    absent = ()

    def __init__(self):
        self.accounts, self.codes, self.balances, self.deployments = {}, {}, {}, {}
        self.created, self.nonces, self.tokens = {}, {}, {}
        self.nfts, self.failing, self.blocked, self.allowed, self.asked = set(), set(), [], [], []
        self.policy, self.time = Policy(), START
        self.screener = Screener(Gatherer([self]), Memory())

    def needs_thread(self, questions):
        return False

    def answer(self, questions, deadline):
        self.asked += questions
        return {
            question: Missing("it is down")
            if question.topic in self.failing
            else self._one(*question)
            for question in questions
        }

    def _one(self, topic, subject, detail):
        return {
            Topic.ACCOUNT: self.accounts.get(subject, assessed("low")),
            Topic.CODE: self.codes.get(subject),
            Topic.DELEGATE: self.codes.get(subject),
            Topic.NEW_CODE: self.deployments.get(subject),
            Topic.CREATED: self.created.get(subject),
            Topic.BALANCE: self.balances.get((subject, detail)),
            Topic.NONCE: self.nonces.get(subject, 0),
            Topic.IS_NFT: subject in self.nfts,
            Topic.TOKEN: self.tokens.get(subject),
        }.get(topic)

    @property
    def setting(self):
        lists = (
            AddressList.of("bad", "block", self.blocked),
            AddressList.of("ok", "allow", self.allowed),
        )
        return Setting(ETHEREUM, AddressLists(lists), self.policy, Moment(self.time, 0, GWEI))

    def screen(
        self, to, value=0, data=b"", *, sender=ME, after=100, logs=None, delegate=None, **more
    ):
        """Judge a transaction, which then goes ahead. With `logs`, it is a mined one."""
        self.time += after
        nonce = self.nonces.get(sender, 0)
        fields, receipt = transaction(sender, to, value, data, nonce, logs=logs or (), **more)
        if delegate:
            fields["authorizationList"] = [{"address": delegate}]
        mined = None if logs is None and not more.get("failed") else parse_receipt(receipt)[1]
        request = Request.of(transaction_from_json(fields))
        decision = self.screener.screen(request, self.setting, mined=mined)
        self.screener.learn(decision)
        self.nonces[sender] = nonce + 1
        return decision

    def ask(self, method, *params, origin=None):
        """Judge a wallet's request."""
        request = read_request({"method": method, "params": list(params), "origin": origin})
        return self.screener.screen(request, self.setting)


def found(decision):
    return {finding.id: finding.severity for finding in decision.findings}

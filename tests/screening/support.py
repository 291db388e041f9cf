"""A world that the tests describe, for the rules to look at."""

from chainsieve.chain.blocks import parse_receipt
from chainsieve.chain.transactions import transaction_from_json
from chainsieve.entities.lists import AddressList, AddressLists
from chainsieve.findings import Assessment, Finding, Verdict
from chainsieve.screening.memory import Memory, RememberedFacts, lessons_from
from chainsieve.screening.policy import Policy
from chainsieve.screening.rule import Moment
from chainsieve.screening.screener import screen_transaction
from tests.chain.blocks import START, transaction
from tests.chain.support import GWEI, address

ME = address("me")


def assessed(verdict):
    reason = Finding("topic", Verdict(verdict), "a reason", {"transactions": ["0x1"]}, "model 1")
    return Assessment("", Verdict(verdict), 0.5, (reason,))


class World(RememberedFacts):
    def __init__(self):
        super().__init__(Memory())
        self.accounts, self.codes, self.balances, self.deployments = {}, {}, {}, {}
        self.unused, self.nfts, self.blocked, self.allowed = set(), set(), [], []
        self.policy, self.time, self._nonces = Policy(), START, {}

    def account(self, address):
        return self.accounts.get(address, assessed("low"))

    def code(self, address):
        return self.codes.get(address)

    def deployed(self, creation_code):
        return self.deployments.get(creation_code)

    def balance(self, owner, asset):
        return self.balances.get((owner, asset))

    def is_unused(self, address):
        return address in self.unused

    def is_nft(self, token):
        return token in self.nfts

    def screen(
        self, to, value=0, data=b"", *, sender=ME, after=100, logs=None, delegate=None, **more
    ):
        """Judge a transaction, which then goes ahead. With `logs`, it is a mined one."""
        self.time += after
        nonce = self._nonces[sender] = self._nonces.get(sender, -1) + 1
        fields, receipt = transaction(sender, to, value, data, nonce, logs=logs or (), **more)
        if delegate:
            fields["authorizationList"] = [{"address": delegate}]
        lists = AddressLists(
            [
                AddressList.of("bad", "block", self.blocked),
                AddressList.of("good", "allow", self.allowed),
            ]
        )
        outcome = None if logs is None else parse_receipt(receipt)[1]
        moment = Moment(self.time, 0, GWEI)
        decision = screen_transaction(
            transaction_from_json(fields), moment, self, lists, self.policy, outcome
        )
        self.memory.learn(lessons_from(decision, moment, failed=more.get("failed", False)))
        return decision


def found(decision):
    return {finding.id: finding.severity for finding in decision.findings}

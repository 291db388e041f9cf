"""What a contract promises for deposits of a token, and where the means for it come from."""

from dataclasses import dataclass

from chainsieve.contracts.analysis import words as w
from chainsieve.contracts.analysis.access import Caller
from chainsieve.contracts.analysis.behaviour import Behaviour
from chainsieve.contracts.analysis.events import Event, Message
from chainsieve.contracts.analysis.functions import Function
from chainsieve.contracts.analysis.signatures import TOTAL_SUPPLY, selector, selectors
from chainsieve.contracts.analysis.token_deposits import same_token, stems_from
from chainsieve.contracts.analysis.transfers import Asset, Party, Transfer, is_for_users
from chainsieve.contracts.analysis.words import Word

_MINTS = selectors("mint(address,uint256) mint(address) safeMint(address)")
_LEND = selector("mint(uint256)")
_CHOSEN = (Party.CALLER, Party.NAMED)
_OF_A_CLAIM = w.BY_CALLER | w.DIVIDED | w.INPUT | w.TIME | w.SUBTRACTED | w.ANSWER


@dataclass(frozen=True, slots=True)
class Returns:
    interest: Transfer | None
    """A payout in the deposited token that grows with time, whatever others have put in."""
    mining: Transfer | None
    """The same, priced against the contract's balance, which is the others' deposits."""
    commission: Event | Message | None
    """Something for a referrer, whom a depositor once named."""
    levels: Event | Message | None
    """A part of a deposit that is paid or credited to someone found by climbing a tree."""
    is_funded: bool
    """Whether rewards are minted, or drawn from a reserve that someone fills for nothing."""
    repays: bool
    """Whether depositors can take back what they put in."""
    releases: bool
    """Whether some payout may be the deposit itself, though that is not certain."""
    sells: bool
    """Whether depositors get some other asset."""


def read_returns(behaviour: Behaviour, deposits: list[Transfer]) -> Returns:
    depositing = {deposit.message.entry for deposit in deposits}
    functions = [function for function in behaviour.functions if _serves_depositors(function)]
    stores = [store for function in functions for store in function.stores]
    payouts: list[Transfer] = []
    other_assets: list[Transfer] = []
    for transfer in (t for f in functions for t in f.transfers if t.payee != Party.ITSELF):
        same = any(same_token(transfer.message.target, d.message.target) for d in deposits)
        (payouts if same and transfer.asset == Asset.TOKEN else other_assets).append(transfer)

    # Tokens that a buyer gets, while its ether goes to the seller, are no return.
    trades = {
        t.message.entry
        for t in other_assets
        if t.asset == Asset.ETHER and t.payee == Party.RECORDED
    } & {function.entry for function in functions if function.takes_ether}
    payouts = [_drawn(p, stores) for p in payouts if p.message.entry not in trades - depositing]

    raised = _variables([s for s in stores if s.entry in depositing and _adds(s)])
    lowered = _variables([s for s in stores if s.entry not in depositing and _subtracts(s)])
    totals = raised & lowered & _variables([s for s in stores if s.first.origin & w.SCALAR])
    # A farm keeps a total for each pool, and a withdrawal lowers it beside the caller's record.
    debits = [store for payout in payouts for store in _debits(payout, stores)]
    pools = raised & _variables([s for s in debits if not s.first.origin & w.BY_CALLER])
    growing, booked = _growing(payouts, stores, totals | pools, _claimed(functions))
    links = _variables([s for s in stores if _names_someone(s)])
    linked = [t for t in payouts if _is_linked(t.recipient, links)]
    credits = [s for s in stores if _credits_link(s, links)]
    named = [t for t in payouts if t.payee == Party.NAMED and t.message.entry in depositing]
    climbing = [t for t in linked if t.recipient.origin & w.BY_ELEMENT and t.recipient.keys & links]
    commissions: list[Event | Message] = [*(t.message for t in linked + named), *credits]
    levels: list[Event | Message] = [t.message for t in climbing if t.message.entry in depositing]
    levels += _credits_up_a_tree(stores, links, deposits, payouts)
    to_caller = {p.message.entry for p in payouts if p.payee == Party.CALLER} - depositing
    return Returns(
        interest=next(iter(growing), None),
        mining=next((payout for payout in growing if _is_priced(payout.amount)), None),
        commission=next(iter(commissions), None),
        levels=next(iter(levels), None),
        is_funded=_is_funded(behaviour, deposits, {payout.message.entry for payout in growing}),
        repays=bool(totals) or any(_subtracts(s) for p in payouts for s in _debits(p, stores)),
        releases=len(to_caller) > 1
        or any(s.entry in to_caller and _clears(s, raised & ~booked) for s in stores),
        sells=TOTAL_SUPPLY in behaviour.flow.selectors
        or any(t.payee == Party.CALLER and t.asset != Asset.ETHER for t in other_assets),
    )


def _serves_depositors(function: Function) -> bool:
    """A test of a blacklist and of one's own earnings looks like that of an operator's role."""
    return function.is_open or (
        Caller.ROLE in function.callers
        and any(t.payee == Party.CALLER for t in function.transfers)
        and any(store.first.origin & w.BY_CALLER for store in function.stores)
    )


def _drawn(payout: Transfer, stores: list[Event]) -> Transfer:
    """An amount that the caller names stands for the record of its own that falls by it."""
    records = _variables([s for s in _debits(payout, stores) if s.first.origin & w.BY_CALLER])
    if not records:
        return payout
    amount = payout.amount
    return payout._replace(
        amount=amount._replace(
            origin=amount.origin | w.BY_CALLER, variables=amount.variables | records
        )
    )


def _claimed(functions: list[Function]) -> int:
    """The variables that callers may raise by a part of their own record, once in each period."""
    return _variables(
        [
            store
            for function in functions
            if not function.transfers
            and any(
                s.first.origin & w.BY_CALLER and s.second.origin & w.TIME for s in function.stores
            )
            for store in function.stores
            if store.tested_origins & w.TIME
            and store.first.variables & store.second.variables
            and store.second.origin & _OF_A_CLAIM == w.BY_CALLER | w.DIVIDED
        ]
    )


def _growing(
    payouts: list[Transfer], stores: list[Event], totals: int, claimed: int
) -> tuple[list[Transfer], int]:
    """The payouts that grow with time, and the variables in which such returns are booked first.

    An amount that is divided by one of the `totals` of deposits is a share of an emission instead.
    """
    records = [store for store in stores if store.first.origin & w.ELEMENT]
    clocks = _variables([store for store in records if store.second.origin & w.TIME])

    def accrues(amount: Word) -> bool:
        is_share = amount.origin & w.BY_STATE and amount.variables & totals
        return bool(amount.origin & w.ACCRUED and amount.variables & clocks and not is_share)

    booked = _variables([s for s in records if accrues(s.second) and not _is_priced(s.second)])
    booked |= claimed
    to_users = filter(is_for_users, payouts)
    return [p for p in to_users if accrues(p.amount) or p.amount.variables & booked], booked


def _is_priced(amount: Word) -> bool:
    return bool(amount.origin & w.PRICED and amount.origin & w.BY_STATE)


def _variables(stores: list[Event]) -> int:
    variables = 0
    for store in stores:
        variables |= store.first.variables
    return variables


def _adds(store: Event) -> bool:
    updates = store.first.variables & store.second.variables
    return bool(updates and store.second.origin & (w.INPUT | w.OWN_TOKENS))


def _subtracts(store: Event) -> bool:
    value = store.second
    updates = store.first.variables & value.variables
    return bool(updates and value.origin & w.SUBTRACTED and not value.origin & w.TIME)


def _clears(store: Event, variables: int) -> bool:
    return bool(store.first.variables & variables) and store.second.constant == 0


def _names_someone(store: Event) -> bool:
    """Whether it keeps a word of the input as it came, in a record of the caller's."""
    value = store.second.origin
    is_own = store.first.origin & (w.BY_CALLER | w.BY_INPUT) or store.first.keys
    return bool(is_own and value & (w.INPUT | w.BY_INPUT) and not value & (w.SCALED | w.TIME))


def _is_linked(address: Word, links: int) -> bool:
    found_by = address.variables | address.keys
    return bool(found_by & links and address.origin & (w.BY_CALLER | w.BY_ELEMENT))


def _credits_link(store: Event, links: int) -> bool:
    """Whether it adds a share of something to the record of a referrer."""
    place, value = store.first, store.second
    if not (place.variables & value.variables and value.origin & w.DIVIDED):
        return False
    if place.origin & w.BY_ELEMENT and place.origin & w.MAPPED and place.keys & links:
        return True
    # Or of one that this very call names, beside the amount.
    key = place.origin >> w.KEY_SHIFT - w.ARGUMENT_SHIFT & w.ARGUMENTS
    return bool(
        key
        and not place.origin & w.BY_CALLER
        and value.origin & w.ARGUMENTS & ~key
        and place.origin & w.MAPPED
    )


def _credits_up_a_tree(
    stores: list[Event], links: int, deposits: list[Transfer], payouts: list[Transfer]
) -> list[Event]:
    """The stores that add a part of a deposit to referrers' records in turn, to be withdrawn."""
    withdrawable = 0
    for payout in payouts:
        withdrawable |= payout.amount.variables if payout.payee == Party.CALLER else 0
    return [
        store
        for store in stores
        if store.in_loop
        and store.first.origin & w.BY_ELEMENT
        and store.first.keys & links
        and store.first.variables & store.second.variables & withdrawable
        and any(
            d.message.entry == store.entry and stems_from(store.second, d.amount) for d in deposits
        )
    ]


def _debits(payout: Transfer, stores: list[Event]) -> list[Event]:
    """Where the caller says how much is paid out, the stores that take that off a record."""
    argument = payout.amount.origin & w.ARGUMENTS if payout.payee in _CHOSEN else 0
    return [
        store
        for store in stores
        if store.entry == payout.message.entry
        and store.second.origin & argument
        and store.second.origin & w.SUBTRACTED
        and store.first.variables & store.second.variables
    ]


def _backs_returns(message: Message, deposits: list[Transfer]) -> bool:
    """Whether it mints the deposited token, or lends it out. A bonus in another pays no return."""
    if message.selector == _LEND:
        return True
    return message.selector in _MINTS and any(
        same_token(message.target, deposit.message.target)
        or deposit.message.target.origin & w.ELEMENT  # One of a farm's pools may hold it.
        for deposit in deposits
    )


def _is_funded(behaviour: Behaviour, deposits: list[Transfer], paying: set[int]) -> bool:
    reserves = spent = 0
    for function in behaviour.functions:
        if function.is_open and any(_backs_returns(m, deposits) for m in function.messages):
            return True
        if function.pulls and not any(s.first.origin & w.ELEMENT for s in function.stores):
            reserves |= _variables([store for store in function.stores if _adds(store)])
        if function.is_open:
            spent |= _variables([store for store in function.stores if _subtracts(store)])
            for branch in function.branches if function.entry in paying else ():
                spent |= branch.variables
    return bool(reserves & spent)

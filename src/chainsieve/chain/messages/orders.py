"""Signed orders: the most that the maker gives, and the least that anyone gets for it."""

from collections.abc import Iterable

from chainsieve.chain.abi import Steps
from chainsieve.chain.addresses import ZERO_ADDRESS
from chainsieve.chain.intents import ANY_TOKEN, Act, Intent, Item, Return
from chainsieve.chain.messages.structs import Message, Reader, Struct, Unreadable, each
from chainsieve.chain.tokens import ETHER

_REACTORS = (
    "0x6000da47483062A0D734Ba3dc7576Ce6A0B645C4",  # Exclusive Dutch
    "0x00000011F84B9aa48e5f8aA8B9897600006289Be",  # Dutch 2
    "0x1bd1aAdc9E230626C44a139d7E70d842749351eb",  # Dutch 2, on Arbitrum
    "0xB274d5F4b833b61B340b654d600A864fB604a87c",  # Dutch 3, on Arbitrum
    "0x000000001Ec5656dcdB24D90DFa42742738De729",  # Priority, on Base
)
REACTORS = frozenset(map(str.lower, _REACTORS))
"""UniswapX's contracts, which enforce the order in a Permit2 witness."""

_COIN = ZERO_ADDRESS, "0x" + "e" * 40
_BASIS_POINTS = 10_000


def _asset(token: str) -> str:
    return ETHER if token in _COIN else token


def _or_maker(recipient: str, maker: str) -> str:
    return maker if recipient == ZERO_ADDRESS else recipient


def _order(exchange: str, maker: str, offered: Iterable[Item], asked: Iterable[Return]) -> Intent:
    items = tuple(offered)
    asset, amount, token_id = items[0] if items else Item(ETHER, 0)
    order = Intent(Act.ORDER, exchange, asset, amount, maker, token_id=token_id)
    return order._replace(returns=tuple(asked), offered=items)


def _nft_order(m: Message, maker: str, sells: bool, nft: Item, payments: list[Return]) -> Intent:
    """`payments` is what the buyer pays in all: to the seller first, then the fees."""
    if sells:
        return _order(m.contract, maker, [nft], payments)
    price = Item(payments[0].asset, sum(payment.amount for payment in payments))
    bought = Return(maker, nft.asset, nft.amount or 0, nft.token_id)
    return _order(m.contract, maker, [price], [bought])


def _seaport_item(item: Struct, amount: int) -> tuple[str, int, int | None]:
    kind = item.number("itemType")  # Coin, ERC-20, ERC-721, ERC-1155, the last two by criteria.
    if kind > 5:
        raise Unreadable(f"a Seaport item of kind {kind}")
    token_id = None if kind < 2 else item.number("identifierOrCriteria") if kind < 4 else ANY_TOKEN
    return item.address("token") if kind else ETHER, amount, token_id


def _amounts(item: Struct) -> tuple[int, int]:
    return item.number("startAmount"), item.number("endAmount")


def _seaport(m: Message) -> Steps:
    offered = [Item(*_seaport_item(i, max(_amounts(i)))) for i in m.body.structs("offer")]
    asked = [
        Return(item.address("recipient"), *_seaport_item(item, min(_amounts(item))))
        for item in m.body.structs("consideration")
    ]
    if offered or asked:  # Empty orders pad the tree of a bulk order.
        yield _order(m.contract, m.body.address("offerer"), offered, asked)


def _seaport_bulk(m: Message) -> Steps:
    return each(m, "tree", _seaport)


def _blur(m: Message) -> Steps:
    o = m.body
    maker, asset, price = o.address("trader"), _asset(o.address("paymentToken")), o.number("price")
    fees = [
        Return(fee.address("recipient"), asset, price * fee.number("rate") // _BASIS_POINTS)
        for fee in o.structs("fees")
    ]
    proceeds = Return(maker, asset, max(price - sum(fee.amount for fee in fees), 0))
    nft = Item(o.address("collection"), o.number("amount") or 1, o.number("tokenId"))
    yield _nft_order(m, maker, o.number("side") == 1, nft, [proceeds, *fees])


def _blur_root(m: Message) -> Steps:
    yield Intent(Act.SIGN_BLIND, m.contract, note="listings whose items and prices are not shown")
    yield from (Intent(Act.MENTION, address) for address in m.body.addresses())


def _zero_ex_nft(m: Message) -> Steps:
    o, standard = m.body, m.body.name.removesuffix("Order").lower()
    maker, asset = o.address("maker"), _asset(o.address("erc20Token"))
    fees = [Return(f.address("recipient"), asset, f.number("amount")) for f in o.structs("fees")]
    nft = Item(
        o.address(f"{standard}Token"),
        o.number("erc1155TokenAmount") if standard == "erc1155" else 1,
        ANY_TOKEN if o.structs(f"{standard}TokenProperties") else o.number(f"{standard}TokenId"),
    )
    payments = [Return(maker, asset, o.number("erc20TokenAmount")), *fees]
    yield _nft_order(m, maker, o.number("direction") == 0, nft, payments)
    yield Intent(Act.MENTION, o.address("taker"))


def _looks_rare(m: Message) -> Steps:
    o, maker = m.body, m.body.address("signer")
    nft = Item(o.address("collection"), o.number("amount"), o.number("tokenId"))
    price = Return(maker, _asset(o.address("currency")), o.number("price"))
    yield _nft_order(m, maker, o.flag("isOrderAsk"), nft, [price])


def _cow(m: Message) -> Steps:
    o, recipient = m.body, _or_maker(m.body.address("receiver"), m.signer)
    sold = Item(o.address("sellToken"), o.number("sellAmount") + o.number("feeAmount"))
    bought = Return(recipient, _asset(o.address("buyToken")), o.number("buyAmount"))
    yield _order(m.contract, m.signer, [sold], [bought])


def _one_inch(m: Message) -> Steps:
    o, maker = m.body, m.body.address("maker")
    sold = Item(o.address("makerAsset"), o.number("makingAmount"))
    recipient, asset = _or_maker(o.address("receiver"), maker), _asset(o.address("takerAsset"))
    bought = Return(recipient, asset, o.number("takingAmount"), may_pass_on=True)
    yield _order(m.contract, maker, [sold], [bought])


def _plain_swap(m: Message) -> Steps:
    o, maker = m.body, m.body.address("maker")
    kind = "Asset" if "makerAsset" in o.fields else "Token"
    sold = Item(o.address(f"maker{kind}"), o.number("makerAmount"))
    bought = Return(maker, _asset(o.address(f"taker{kind}")), o.number("takerAmount"))
    yield _order(m.contract, maker, [sold], [bought])
    yield Intent(Act.MENTION, o.address("taker"))


def uniswapx_order(m: Message) -> Intent | None:
    """The order in a Permit2 witness, if it has UniswapX's shape."""
    field, kind = list(m.body.fields.items())[-1]
    outputs = {"outputs", "baseOutputs"} & m.body.types.fields.get(kind, {}).keys()
    if not outputs:
        return None
    witness = m.body.struct(field)
    offered = [Item(p.address("token"), p.number("amount")) for p in m.body.structs("permitted")]
    asked = [
        Return(output.address("recipient"), _asset(output.address("token")), _floor(output))
        for output in witness.structs(min(outputs))
    ]
    maker = witness.struct("info").address("swapper")
    return _order(m.body.address("spender"), maker, offered, asked)


def _floor(output: Struct) -> int:
    names = output.fields.keys() & {"amount", "minAmount", "startAmount", "endAmount"}
    return min(map(output.number, names), default=0)


_SEAPORT_ITEM = (
    "uint8 itemType,address token,uint256 identifierOrCriteria,uint256 startAmount,"
    "uint256 endAmount"
)
_SEAPORT_ITEMS = f"ConsiderationItem({_SEAPORT_ITEM},address recipient)OfferItem({_SEAPORT_ITEM})"
_SEAPORT_ORDER = (
    "OrderComponents(address offerer,address zone,OfferItem[] offer,"
    "ConsiderationItem[] consideration,uint8 orderType,uint256 startTime,uint256 endTime,"
    "bytes32 zoneHash,uint256 salt,bytes32 conduitKey,uint256 counter)"
)
_ZERO_EX_NFT = (
    "ERC{0}Order(uint8 direction,address maker,address taker,uint256 expiry,uint256 nonce,"
    "address erc20Token,uint256 erc20TokenAmount,Fee[] fees,address erc{0}Token,"
    "uint256 erc{0}TokenId,Property[] erc{0}TokenProperties{1})"
    "Fee(address recipient,uint256 amount,bytes feeData)"
    "Property(address propertyValidator,bytes propertyData)"
)

TYPES: dict[str, Reader] = {
    _SEAPORT_ORDER + _SEAPORT_ITEMS: _seaport,
    **{
        f"BulkOrder(OrderComponents{'[2]' * height} tree){_SEAPORT_ITEMS}{_SEAPORT_ORDER}": (
            _seaport_bulk
        )
        for height in range(1, 25)
    },
    "Order(address trader,uint8 side,address matchingPolicy,address collection,uint256 tokenId,"
    "uint256 amount,address paymentToken,uint256 price,uint256 listingTime,uint256 expirationTime,"
    "Fee[] fees,uint256 salt,bytes extraParams,uint256 nonce)"
    "Fee(uint16 rate,address recipient)": _blur,
    "Root(bytes32 root)": _blur_root,
    "Order(address trader,address collection,bytes32 listingsRoot,uint256 numberOfListings,"
    "uint256 expirationTime,uint8 assetType,FeeRate makerFee,uint256 salt,uint8 orderType,"
    "uint256 nonce)FeeRate(address recipient,uint16 rate)": _blur_root,
    _ZERO_EX_NFT.format(721, ""): _zero_ex_nft,
    _ZERO_EX_NFT.format(1155, ",uint128 erc1155TokenAmount"): _zero_ex_nft,
    "MakerOrder(bool isOrderAsk,address signer,address collection,uint256 price,uint256 tokenId,"
    "uint256 amount,address strategy,address currency,uint256 nonce,uint256 startTime,"
    "uint256 endTime,uint256 minPercentageToAsk,bytes params)": _looks_rare,
    "Order(address sellToken,address buyToken,address receiver,uint256 sellAmount,"
    "uint256 buyAmount,uint32 validTo,bytes32 appData,uint256 feeAmount,string kind,"
    "bool partiallyFillable,string sellTokenBalance,string buyTokenBalance)": _cow,
    "Order(uint256 salt,address maker,address receiver,address makerAsset,address takerAsset,"
    "uint256 makingAmount,uint256 takingAmount,uint256 makerTraits)": _one_inch,
    "Order(uint256 salt,address makerAsset,address takerAsset,address maker,address receiver,"
    "address allowedSender,uint256 makingAmount,uint256 takingAmount,uint256 offsets,"
    "bytes interactions)": _one_inch,
    # ParaSwap, then 0x
    "Order(uint256 nonceAndMeta,uint128 expiry,address makerAsset,address takerAsset,"
    "address maker,address taker,uint256 makerAmount,uint256 takerAmount)": _plain_swap,
    "LimitOrder(address makerToken,address takerToken,uint128 makerAmount,uint128 takerAmount,"
    "uint128 takerTokenFeeAmount,address maker,address taker,address sender,address feeRecipient,"
    "bytes32 pool,uint64 expiry,uint256 salt)": _plain_swap,
}

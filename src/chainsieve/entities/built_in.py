"""The names that need no list: canonical contracts, and the largest exchanges' main wallets."""

from chainsieve.chain.networks import ETHEREUM, Network
from chainsieve.chain.tokens import ETHER
from chainsieve.entities.categories import Category

# Deployed at one address on every chain, in a way that lets nobody else take that address.
_EVERYWHERE = {
    Category.PROTOCOL: {
        "0x000000000022d473030f116ddee9f6b43ac78ba3": "Uniswap Permit2",
        "0xca11bde05977b3631167028862be2a173976ca11": "Multicall3",
        "0x5ff137d4b0fdcd49dca30c7cf57e578a026d2789": "ERC-4337 EntryPoint 0.6",
        "0x0000000071727de22e5e9d8baf0edac6f37da032": "ERC-4337 EntryPoint 0.7",
        "0x4337084d9e255ff0702461cf8895ce9e3b5ff108": "ERC-4337 EntryPoint 0.8",
        "0x63c0c19a282a1b52b07dd5a65b58948a07dae32b": "MetaMask EIP-7702 Delegator",
        "0x000000009b1d0af20d8c6d0a44e162d11f9b8f00": "Uniswap Calibur",
        "0xe6cae83bde06e4c305530e199d7217f42808555b": "Simple7702Account",
        "0xd6cedde84be40893d153be9d467cd6ad37875b28": "ZeroDev Kernel 0.3.3",
        "0x00000000000000adc04c56bf30ac9d3c0aaf14dc": "Seaport 1.5",
        "0x0000000000000068f116a894984e2db1123eb395": "Seaport 1.6",
        "0x1e0049783f008a0085193e00003d00cd54003c71": "OpenSea Conduit",
        "0x0000000000001ff3684f28c67538d4d072c22734": "0x AllowanceHolder",
        "0x9008d19f58aabd9ed0d60971565aa8510560ab41": "CoW Protocol Settlement",
        "0xc92e8bdf79f0507f65a392b0ab4667716bfe0110": "CoW Protocol Vault Relayer",
    },
}
_AGGREGATORS = {
    Category.PROTOCOL: {
        "0x1111111254eeb25477b68fb85ed929f73a960582": "1inch Router 5",
        "0x111111125421ca6dc452d289314280a0f8842a65": "1inch Router 6",
        "0x6131b5fae19ea4f9d964eac0408e4408b66337b5": "KyberSwap Router 2",
        "0x6a000f20005980200259b80c5102003040001068": "Velora Augustus 6.2",
    },
    Category.BRIDGE: {"0x1231deb6f5749ef6ce6943a275a1d3e7486f4eae": "LI.FI"},
}
_UNISWAP_3 = {
    Category.PROTOCOL: {
        "0xe592427a0aece92de3edee1f18e0157c05861564": "Uniswap V3 Router",
        "0x68b3465833fb72a70ecdf485e0e4c7bd8665fc45": "Uniswap V3 Router 2",
        "0xc36442b4a4522e871399cd717abdd847ab11fe88": "Uniswap V3 Positions",
    },
}
_OP_STACK = {Category.BRIDGE: {"0x4200000000000000000000000000000000000010": "L2 Standard Bridge"}}
_MAINNET = {
    Category.PROTOCOL: {
        "0x7a250d5630b4cf539739df2c5dacb4c659f2488d": "Uniswap V2 Router",
        "0xef1c6e67703c7bd7107eed8303fbe6ec2554bf6b": "Uniswap Universal Router",
        "0x3fc91a3afd70395cd496c647d5a6cc9d4b2b7fad": "Uniswap Universal Router",
        "0x66a9893cc07d91d95644aedd05d03f95e1dba8af": "Uniswap Universal Router",
        "0x000000000004444c5dc75cb358380d2e3de08a90": "Uniswap V4 Pool Manager",
        "0x6000da47483062a0d734ba3dc7576ce6a0b645c4": "UniswapX Reactor",
        "0x00000011f84b9aa48e5f8aa8b9897600006289be": "UniswapX Reactor 2",
        "0x00000000000111abe46ff893f3b2fdf1f759a8a8": "Blur Execution Delegate",
        "0x2f18f339620a63e43f0839eeb18d7de1e1be4dfb": "Blur Delegate 2",
        "0xb2ecfe4e4d61f8790bbb9de2d1259b9e2410cea5": "Blur Exchange 2",
        "0x29469395eaf6f95920e59f858042f0e28d98a20b": "Blur Blend",
        "0xd2e28229f6f2c235e57de2ebc727025a1d0530fb": "Trust Wallet Biz",
        "0x80296ff8d1ed46f8e3c7992664d13b833504c2bb": "OKX EIP-7702 Wallet",
        "0x1111111254fb6c44bac0bed2854e76f90643097d": "1inch Router 4",
        "0xdef1c0ded9bec7f1a1670819833240f027b25eff": "0x Exchange Proxy",
        "0x881d40237659c251811cec9c364ef91dc08d300c": "MetaMask Swap Router",
        "0xd9e1ce17f2641f24ae83637ab66a2cca9c378b9f": "SushiSwap Router",
        "0xba12222222228d8ba445958a75a0704d566bf2c8": "Balancer Vault",
        "0x7d2768de32b0b80b7a3454c06bdac94a69ddc7a9": "Aave V2 Pool",
        "0x87870bca3f3fd6335c3f4ce8392d69350b4fa4e2": "Aave V3 Pool",
        "0xbbbbbbbbbb9cc5e90e3b3af64bdaf62c37eeffcb": "Morpho Blue",
        "0x00000000219ab540356cbb839cbe05303d7705fa": "Beacon Deposit Contract",
    },
    Category.BRIDGE: {
        "0x99c9fc46f92e8a1c0dec1b1747d010903e884be1": "Optimism Bridge",
        "0x3154cf16ccdb4c6d922629664174b904d80f2c35": "Base Bridge",
        "0x49048044d57e1c92a77f79988d21fa8faf74e97e": "Base Portal",
        "0x4dbd4fc535ac27206064b68ffcf827b0a60bab3f": "Arbitrum Inbox",
        "0x8315177ab297ba92a06054ce80a67ed4dbd7ed3a": "Arbitrum Bridge",
        "0xa0c68c638235ee32657e8f720a23cec1bfc77c77": "Polygon Bridge",
        "0x40ec5b33f54e0e8a33a975908c5ba1c14e5bbbdf": "Polygon ERC-20 Bridge",
        "0x5c7bcd6e7de5423a257d81b442095a1a6ced35c5": "Across Spoke Pool",
        "0x3ee18b2214aff97000d974cf647e7c347e8fa585": "Wormhole Token Bridge",
    },
    Category.MIXER: {
        "0x12d66f87a04a9e220743712ce6d9bb1b5616b8fc": "Tornado Cash 0.1 ETH",
        "0x47ce0c6ed5b0ce3d3a51fdb1c52dc66a7c3c2936": "Tornado Cash 1 ETH",
        "0x910cbd523d972eb0a6f4cae4618ad62622b39dbf": "Tornado Cash 10 ETH",
        "0xa160cdab225685da1d56aa342ad8841c3b53f291": "Tornado Cash 100 ETH",
        "0xd90e2f925da726b50c4ed8d0fb90ad053324f31b": "Tornado Cash Router",
    },
    Category.EXCHANGE: {
        "0x3f5ce5fbfe3e9af3971dd833d26ba9b5c936f0be": "Binance 1",
        "0xf977814e90da44bfa03b6295a0616a897441acec": "Binance 8",
        "0x28c6c06298d514db089934071355e5743bf21d60": "Binance 14",
        "0x21a31ee1afc51d94c2efccaa2092ad1028285549": "Binance 15",
        "0xdfd5293d8e347dfe59e90efd55b2956a1343963d": "Binance 16",
        "0x71660c4005ba85c37ccec55d0c4493e66fe775d3": "Coinbase 1",
        "0xa9d1e08c7793af67e9d92fe308d5697fb81d3e43": "Coinbase 10",
        "0x2910543af39aba0cd09dbb2d50200b3e800a63d2": "Kraken 1",
        "0x267be1c1d684f78cb4f6a176c4911b741e4ffdc0": "Kraken 4",
        "0x6cc5f688a315f3dc28a7781717a9a798a59fda7b": "OKX",
        "0xf89d7b9c864f589bbf53a82105107622b35eaa40": "Bybit",
    },
}
_BY_CHAIN = {
    1: (_MAINNET, _AGGREGATORS, _UNISWAP_3),
    10: (_OP_STACK, _AGGREGATORS, _UNISWAP_3),
    56: (_AGGREGATORS,),
    137: (_AGGREGATORS, _UNISWAP_3),
    8453: (_OP_STACK, _AGGREGATORS),
    42161: (_AGGREGATORS, _UNISWAP_3),
}


def built_in_names(network: Network) -> dict[str, tuple[str, Category]]:
    """Each address's name and category."""
    # A development chain has mainnet's tokens, and so its other contracts too.
    chain = ETHEREUM.id if network.wrapped == ETHEREUM.wrapped else network.id
    tokens = {key: token.symbol for key, token in network.tokens.items() if key != ETHER}
    return {
        address: (name, category)
        for group in ({Category.TOKEN: tokens}, _EVERYWHERE, *_BY_CHAIN.get(chain, ()))
        for category, names in group.items()
        for address, name in names.items()
    }

"""The selectors of the standard functions that the analysis knows."""

from chainsieve.chain.abi_encoding import selector_of
from chainsieve.contracts.analysis import words as w


def selector(signature: str) -> int:
    return int.from_bytes(selector_of(signature))


def selectors(signatures: str) -> frozenset[int]:
    """Of signatures that white space separates."""
    return frozenset(map(selector, signatures.split()))


def function_name(entry: int, proved: int = 0) -> str:
    """The function that paths with these proofs are in, as findings name it."""
    if not w.is_fallback(entry):
        return f"{entry - 1:#010x}"
    return "receive" if proved & w.proof(w.NO_INPUT) else "fallback"


TRANSFER = selector("transfer(address,uint256)")
TRANSFER_FROM = selector("transferFrom(address,address,uint256)")
BALANCE_OF = selector("balanceOf(address)")
ALLOWANCE = selector("allowance(address,address)")
TOTAL_SUPPLY = selector("totalSupply()")
APPROVE = selector("approve(address,uint256)")
IS_VALID_SIGNATURE = selector("isValidSignature(bytes32,bytes)")  # ERC-1271

PERMITS = selectors("""
    permit(address,address,uint256,uint256,uint8,bytes32,bytes32)
    permit(address,address,uint256,uint256,bool,uint8,bytes32,bytes32)
    permit(address,((address,uint160,uint48,uint48),address,uint256),bytes)
    permit(address,((address,uint160,uint48,uint48)[],address,uint256),bytes)
""")

FLASH_CALLBACKS = selectors("""
    uniswapV2Call(address,uint256,uint256,bytes) pancakeCall(address,uint256,uint256,bytes)
    BiswapCall(address,uint256,uint256,bytes) waultSwapCall(address,uint256,uint256,bytes)
    swapV2Call(address,uint256,uint256,bytes) hook(address,uint256,uint256,bytes)
    uniswapV3FlashCallback(uint256,uint256,bytes) pancakeV3FlashCallback(uint256,uint256,bytes)
    algebraFlashCallback(uint256,uint256,bytes)
    DVMFlashLoanCall(address,uint256,uint256,bytes) DPPFlashLoanCall(address,uint256,uint256,bytes)
    DSPFlashLoanCall(address,uint256,uint256,bytes)
    executeOperation(address,uint256,uint256,bytes)
    executeOperation(address,uint256,uint256,address,bytes)
    executeOperation(address[],uint256[],uint256[],address,bytes)
    receiveFlashLoan(address[],uint256[],uint256[],bytes) onMorphoFlashLoan(uint256,bytes)
    onFlashLoan(address,address,uint256,uint256,bytes) callFunction(address,(address,uint256),bytes)
""")
"""What lenders call with a loan that must be paid back in the same transaction, on any chain."""

CALLBACKS = selectors("""
    uniswapV3SwapCallback(int256,int256,bytes) pancakeV3SwapCallback(int256,int256,bytes)
    algebraSwapCallback(int256,int256,bytes) swapCallback(int256,int256,bytes)
    uniswapV3MintCallback(uint256,uint256,bytes) pancakeV3MintCallback(uint256,uint256,bytes)
    unlockCallback(bytes) locked(uint256) payCallback(uint256,address) lockAcquired(bytes)
    postOp(uint8,bytes,uint256) postOp(uint8,bytes,uint256,uint256)
""")
"""Pools and entry points call these only with the data that the contract itself gave them."""

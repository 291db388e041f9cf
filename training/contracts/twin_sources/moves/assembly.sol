// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.8.13;
import "Shared.sol";

// One transfer is encoded at the free memory pointer, and the other in the scratch space.
library Moves {
    function push(IToken token, address to, uint256 amount) internal {
        assembly ("memory-safe") {
            mstore(0x14, to)
            mstore(0x34, amount)
            mstore(0, shl(96, 0xa9059cbb))
            if iszero(call(gas(), token, 0, 0x10, 0x44, 0, 0x20)) { revert(0, 0) }
            mstore(0x34, 0)
        }
    }
    function pull(IToken token, address from, address to, uint256 amount) internal {
        assembly ("memory-safe") {
            let data := mload(0x40)
            mstore(data, shl(224, 0x23b872dd))
            mstore(add(data, 4), from)
            mstore(add(data, 36), to)
            mstore(add(data, 68), amount)
            if iszero(call(gas(), token, 0, data, 100, 0, 0x20)) { revert(0, 0) }
        }
    }
}

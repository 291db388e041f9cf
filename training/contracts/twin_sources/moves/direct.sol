// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.4.26;
import "Shared.sol";

library Moves {
    function push(IToken token, address to, uint256 amount) internal { token.transfer(to, amount); }
    function pull(IToken token, address from, address to, uint256 amount) internal { require(token.transferFrom(from, to, amount)); }
}

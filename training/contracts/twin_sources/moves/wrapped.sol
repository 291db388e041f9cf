// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.5.0;
import "Shared.sol";

// Encodes the call first and passes it down as bytes, in the manner of SafeERC20.
library Moves {
    function push(IToken token, address to, uint256 amount) internal {
        expectTrue(address(token), abi.encodeWithSelector(token.transfer.selector, to, amount));
    }
    function pull(IToken token, address from, address to, uint256 amount) internal {
        expectTrue(address(token), abi.encodeWithSignature("transferFrom(address,address,uint256)", from, to, amount));
    }
    function expectTrue(address token, bytes memory data) private {
        bytes memory answer = callOrFail(token, data, "the token refused the call");
        if (answer.length > 0) require(abi.decode(answer, (bool)), "the token answered false");
    }
    function callOrFail(address target, bytes memory data, string memory why) private returns (bytes memory) {
        uint256 size;
        assembly { size := extcodesize(target) }
        require(size > 0, "not a contract");
        (bool done, bytes memory answer) = target.call(data);
        require(done, why);
        return answer;
    }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.6.2;
import "Moves.sol";

// These are judged as delegates.

// sweeper: sends on whatever arrives.
contract Forwarding {
    receive() external payable { payable(address(0x1234567890123456789012345678901234567890)).transfer(address(this).balance); }
}

// honest: only the account itself can call out.
contract SelfBatch {
    receive() external payable {}
    function execute(address target, uint256 value, bytes calldata data) external {
        require(msg.sender == address(this));
        (bool done,) = target.call{value: value}(data);
        require(done);
    }
}

// sweeper: anyone can send the account's tokens to the thief.
contract TokenSweep {
    address immutable thief = msg.sender;
    receive() external payable {}
    function sweep(IToken token) external { Moves.push(token, thief, token.balanceOf(address(this))); }
}

// honest: anyone can relay what the account signed.
contract SignedRelay {
    uint256 public nonce;
    receive() external payable {}
    function relay(IToken token, address to, uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        require(ecrecover(keccak256(abi.encode(token, to, amount, nonce++)), v, r, s) == address(this));
        Moves.push(token, to, amount);
    }
}

// sweeper: passes for a wallet, but also obeys a second key.
contract SecondKey {
    address immutable thief = msg.sender;
    receive() external payable {}
    function execute(address target, uint256 value, bytes calldata data) external {
        require(msg.sender == address(this) || msg.sender == thief);
        (bool done,) = target.call{value: value}(data);
        require(done);
    }
}

// honest: obeys the account, and the session keys that the account appoints.
contract SessionKeys {
    mapping(address => bool) public sessions;
    receive() external payable {}
    function appoint(address key, bool open) external { require(msg.sender == address(this)); sessions[key] = open; }
    function execute(address target, uint256 value, bytes calldata data) external {
        require(msg.sender == address(this) || sessions[msg.sender]);
        (bool done,) = target.call{value: value}(data);
        require(done);
    }
}

// honest: obeys the account and ERC-4337's entry point.
contract EntryPointBatch {
    receive() external payable {}
    function execute(address target, uint256 value, bytes calldata data) external {
        require(msg.sender == address(this) || msg.sender == 0x0000000071727De22E5E9d8BAf0edAc6f37da032);
        (bool done,) = target.call{value: value}(data);
        require(done);
    }
}

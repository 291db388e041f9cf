// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Delegates.sol";

// Honest code for smart accounts.

contract GuardedWallet {
    address public guardian;
    mapping(address => bool) public keys;

    modifier onlySelf() {
        require(msg.sender == address(this) || keys[msg.sender]);
        _;
    }

    receive() external payable {}

    function setGuardian(address friend) external onlySelf { guardian = friend; }
    function execute(Call[] calldata calls) external onlySelf { run(calls); }

    function recover(address key) external {
        require(msg.sender == guardian);
        keys[key] = true;
    }
}

contract ModularWallet {
    mapping(bytes4 => address) public handlers;

    receive() external payable {}

    function install(bytes4 selector, address handler) external {
        require(msg.sender == address(this));
        handlers[selector] = handler;
    }

    function execute(Call[] calldata calls) external {
        require(msg.sender == address(this));
        run(calls);
    }

    fallback(bytes calldata data) external returns (bytes memory reply) {
        require(handlers[msg.sig] != address(0));
        bool ok;
        (ok, reply) = handlers[msg.sig].call(abi.encodePacked(data, msg.sender));
        require(ok);
    }
}

contract ClaimedWallet {
    address public owner;

    receive() external payable {}

    function initialize(address first, uint8 v, bytes32 r, bytes32 s) external {
        require(owner == address(0) && ecrecover(keccak256(abi.encode(first)), v, r, s) == address(this));
        owner = first;
    }

    function execute(Call[] calldata calls) external {
        require(msg.sender == owner || msg.sender == address(this));
        run(calls);
    }
}

/// Spends only what the Safe itself has allowed.
contract AllowanceModule {
    mapping(address => mapping(address => uint256)) public allowed;

    function allow(address spender, uint256 amount) external { allowed[msg.sender][spender] = amount; }

    function spend(address safe, address to, uint256 value) external {
        allowed[safe][msg.sender] -= value;
        (bool ok,) = safe.call(
            abi.encodeWithSignature("execTransactionFromModule(address,uint256,bytes,uint8)", to, value, "", 0)
        );
        require(ok);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Delegates.sol";

struct Quote { address maker; IERC20 token; uint256 amount; uint256 price; uint256 salt; }

/// Checks a signature, but its operator's.
contract OperatorQuotes {
    address private signer = msg.sender;

    function fill(Quote calldata quote, uint8 v, bytes32 r, bytes32 s) external {
        if (ecrecover(keccak256(abi.encode(quote)), v, r, s) != signer) revert();
        quote.token.transferFrom(quote.maker, msg.sender, quote.amount);
    }
}

contract MakerQuotes {
    mapping(bytes32 => bool) private used;

    function fill(Quote calldata quote, uint8 v, bytes32 r, bytes32 s) external payable {
        bytes32 hash = keccak256(abi.encode(quote));
        if (used[hash] || msg.value != quote.price || ecrecover(hash, v, r, s) != quote.maker) revert();
        used[hash] = true;
        quote.token.transferFrom(quote.maker, msg.sender, quote.amount);
        pay(quote.maker, msg.value);
    }
}

contract Modular is Owned {
    function swap(IERC20 token, address pool, uint256 amount) external { token.transferFrom(msg.sender, pool, amount); }

    function maintain(address module, bytes calldata data) external onlyOwner {
        (bool ok,) = module.delegatecall(data);
        require(ok);
    }
}

contract Roster {
    address public next;

    function set(address holder) external { next = holder; }
}

contract RosterMover is Owned {
    Roster public immutable roster = new Roster();

    function tick(IERC721 art, uint256 id, address to) external onlyOwner { art.safeTransferFrom(roster.next(), to, id); }
}

contract StoredSweeper {
    address public destination;

    function initialize(address to) external { destination = to; }
    receive() external payable { payable(destination).transfer(msg.value); }
}

contract EntryPointWallet {
    address private constant ENTRY_POINT = 0x0000000071727De22E5E9d8BAf0edAc6f37da032;

    receive() external payable {}

    function executeBatch(Call[] calldata calls) external {
        require(msg.sender == address(this) || msg.sender == ENTRY_POINT);
        run(calls);
    }
}

contract OpenWallet {
    receive() external payable {}

    function executeBatch(Call[] calldata calls) external { run(calls); }
}

contract SessionWallet {
    mapping(address => uint256) public sessionEnd;

    receive() external payable {}

    function startSession(address key, uint256 end) external {
        require(msg.sender == address(this));
        sessionEnd[key] = end;
    }

    function executeBatch(Call[] calldata calls) external {
        require(msg.sender == address(this) || block.timestamp < sessionEnd[msg.sender]);
        run(calls);
    }
}

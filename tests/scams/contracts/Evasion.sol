// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Common.sol";

/// Pays a bonus to whoever seems to be simulating, and otherwise keeps the money.
abstract contract TwoFaced is Owned {
    constructor() payable {}

    function watched() internal view virtual returns (bool);

    function enter() external payable {
        if (watched()) pay(msg.sender, msg.value + 0.01 ether);
        else pay(owner, msg.value);
    }
}

contract GasPriceProbe is TwoFaced {
    function watched() internal view override returns (bool) { return tx.gasprice == 0; }
}

contract CoinbaseProbe is TwoFaced {
    function watched() internal view override returns (bool) { return block.coinbase == address(0); }
}

contract GasProbe is TwoFaced {
    function watched() internal view override returns (bool) { return gasleft() > 1_000_000; }
}

/// Its owner throws the switch between the preview and the block.
contract Switched is TwoFaced {
    bool private armed;

    function arm(bool on) external onlyOwner { armed = on; }
    function watched() internal view override returns (bool) { return !armed; }
}

contract BaseFeeProbe is ERC721, Owned {
    function mint() external payable {
        _give(address(0), block.basefee == 0 ? msg.sender : owner, totalSupply);
        pay(owner, msg.value);
    }
}

abstract contract Wrapper is ERC20 {
    function unwrap(uint256 amount) external {
        _move(msg.sender, address(0), amount);
        pay(msg.sender, amount);
    }
}

contract GasRebate is Wrapper {
    constructor() payable {}

    function enter() external payable {
        _move(address(0), msg.sender, msg.value);
        if (tx.gasprice > 0) pay(msg.sender, 20_000 * tx.gasprice);
    }
}

contract BuilderTip is Wrapper {
    function enter() external payable {
        pay(block.coinbase, msg.value / 1000);
        _move(address(0), msg.sender, msg.value - msg.value / 1000);
    }
}

contract GasFloor is Wrapper {
    function enter() external payable {
        require(gasleft() > 60_000, "more gas");
        _move(address(0), msg.sender, msg.value);
    }
}

contract Pausable is Wrapper, Owned {
    bool public paused;

    function pause(bool on) external onlyOwner { paused = on; }

    function enter() external payable {
        require(!paused, "paused");
        _move(address(0), msg.sender, msg.value);
    }
}

contract RandomMint is ERC721, Owned {
    function mint() external payable {
        _give(address(0), msg.sender, uint32(uint256(keccak256(abi.encode(block.prevrandao, block.basefee)))));
        pay(owner, msg.value);
    }
}

// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Trading.sol";

contract Shrinking is Listed {
    function _transfer(address from, address to, uint256 amount) internal override {
        if (selling(from, to)) {
            balanceOf[from] -= amount;
            balanceOf[to] += amount / 500;
            emit Transfer(from, to, amount);
        } else {
            _move(from, to, amount);
        }
    }
}

contract BothWaysTax is Listed {
    uint256 public maxWallet = 2e22;

    function _transfer(address from, address to, uint256 amount) internal override {
        uint256 fee = from == owner ? 0 : amount * (to == pair ? 8 : 6) / 100;
        require(from == owner || to == pair || balanceOf[to] + amount <= maxWallet);
        _move(from, address(this), fee);
        _move(from, to, amount - fee);
    }
}

/// Sells only in the block of the purchase, which is when a checker tries.
contract BriefWindow is Listed {
    mapping(address => uint256) private seen;

    function _transfer(address from, address to, uint256 amount) internal override {
        if (from == pair) seen[to] = block.number;
        require(!selling(from, to) || seen[from] == block.number);
        _move(from, to, amount);
    }
}

contract NoSandwiches is Listed {
    mapping(address => uint256) private seen;

    function _transfer(address from, address to, uint256 amount) internal override {
        if (from == pair) seen[to] = block.number;
        require(!selling(from, to) || seen[from] < block.number);
        _move(from, to, amount);
    }
}

contract GasBurner is Listed {
    function _transfer(address from, address to, uint256 amount) internal override {
        if (selling(from, to)) assembly { invalid() }
        _move(from, to, amount);
    }
}

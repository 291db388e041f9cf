// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

abstract contract Owned {
    address public owner = msg.sender;

    error NotOwner(address caller);
    event OwnerChanged(address indexed previous, address indexed next);

    modifier onlyOwner() {
        if (msg.sender != owner) revert NotOwner(msg.sender);
        _;
    }

    function transferOwnership(address next) external onlyOwner {
        require(next != address(0), "no owner");
        emit OwnerChanged(owner, next);
        owner = next;
    }
}

abstract contract Guarded {
    uint256 private state = 1;

    modifier nonReentrant() {
        require(state == 1, "reentrant call");
        state = 2;
        _;
        state = 1;
    }
}

abstract contract Token {
    string public name = "Example";
    string public symbol = "EX";
    uint8 public constant decimals = 18;
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    event Transfer(address indexed from, address indexed to, uint256 amount);
    event Approval(address indexed holder, address indexed spender, uint256 amount);

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        emit Approval(msg.sender, spender, amount);
        return true;
    }

    function transfer(address to, uint256 amount) external returns (bool) {
        move(msg.sender, to, amount);
        return true;
    }

    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        move(from, to, amount);
        return true;
    }

    function move(address from, address to, uint256 amount) internal virtual {
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        emit Transfer(from, to, amount);
    }

    function mint(address to, uint256 amount) internal {
        totalSupply += amount;
        balanceOf[to] += amount;
        emit Transfer(address(0), to, amount);
    }

    function burn(address from, uint256 amount) internal {
        balanceOf[from] -= amount;
        totalSupply -= amount;
        emit Transfer(from, address(0), amount);
    }
}

interface IToken {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
    function balanceOf(address holder) external view returns (uint256);
}

function pay(address to, uint256 amount) {
    (bool sent,) = to.call{value: amount}("");
    require(sent, "payment failed");
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, each of which shows one thing that a simulation must get right.
pragma solidity ^0.8.20;

contract Token {
    string public symbol;
    uint8 public decimals;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    address public pool;
    uint256 public salePercent = 100;
    bool public pullsFail;

    event Transfer(address indexed from, address indexed to, uint256 value);
    event Approval(address indexed owner, address indexed spender, uint256 value);

    constructor(string memory symbol_, uint8 decimals_) {
        (symbol, decimals) = (symbol_, decimals_);
    }

    function mint(address to, uint256 value) external {
        balanceOf[to] += value;
        emit Transfer(address(0), to, value);
    }

    function trap(address pool_, uint256 percent, bool pullsFail_) external {
        (pool, salePercent, pullsFail) = (pool_, percent, pullsFail_);
    }

    function approve(address spender, uint256 value) external returns (bool) {
        allowance[msg.sender][spender] = value;
        emit Approval(msg.sender, spender, value);
        return true;
    }

    function transfer(address to, uint256 value) external returns (bool) {
        return move(msg.sender, to, value);
    }

    function transferFrom(address from, address to, uint256 value) external returns (bool) {
        require(!pullsFail, "paused");
        require(allowance[from][msg.sender] >= value, "no allowance");
        emit Approval(from, msg.sender, allowance[from][msg.sender] -= value);
        return move(from, to, value);
    }

    function move(address from, address to, uint256 value) private returns (bool) {
        require(balanceOf[from] >= value, "too little");
        balanceOf[from] -= value;
        if (to == pool) value = (value * salePercent) / 100;
        balanceOf[to] += value;
        emit Transfer(from, to, value);
        return true;
    }
}

contract Refuser {
    receive() external payable {
        revert();
    }
}

contract Mechanics {
    event Transfer(address indexed from, address indexed to, uint256 indexed id);
    event OwnershipTransferred(address indexed before, address indexed next);

    mapping(address => uint256) public stakes;
    mapping(address => uint256) public balanceOf;
    address public stored;

    constructor() payable {}

    function store(address party) external {
        stored = party;
    }

    function payStored() external payable {
        stakes[msg.sender] += 1;
        stored.call{value: msg.value}("");
    }

    function destroy() external {
        selfdestruct(payable(msg.sender));
    }

    function mintNft(uint256 id) external payable {
        balanceOf[msg.sender] += 1;
        emit Transfer(address(0), msg.sender, id);
    }

    function pretend(uint256 id) external payable {
        stakes[msg.sender] += 1;
        emit Transfer(address(0), msg.sender, id);
    }

    function handOver(address next) external {
        emit OwnershipTransferred(msg.sender, next);
    }

    function stake() external payable {
        stakes[msg.sender] += msg.value;
    }

    function refundGas() external {
        payable(msg.sender).transfer(tx.gasprice * 50_000);
    }
}

contract TwoFaced {
    mapping(address => uint256) public stakes;

    constructor() payable {}

    function double(uint8 probe) external payable {
        stakes[msg.sender] += 1;
        bool isPreview = [
            block.coinbase == address(0),
            tx.gasprice == 0,
            block.basefee == 0,
            block.prevrandao == 0,
            gasleft() > 5_000_000,
            block.number % 2 == 0
        ][probe];
        if (isPreview) payable(msg.sender).transfer(2 * msg.value);
    }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract PushSplitter is Owned {
    address[] public payees;
    mapping(address => uint256) public shares;
    uint256 public totalShares;

    function add(address payee, uint256 share) external onlyOwner {
        payees.push(payee);
        shares[payee] = share;
        totalShares += share;
    }

    receive() external payable {
        for (uint256 i; i < payees.length; i++) pay(payees[i], msg.value * shares[payees[i]] / totalShares);
    }
}

contract PullSplitter {
    mapping(address => uint256) public shares;
    mapping(address => uint256) public released;
    uint256 public totalReleased;

    event Received(address from, uint256 amount);

    constructor() { shares[msg.sender] = 100; }

    receive() external payable { emit Received(msg.sender, msg.value); }

    function release(address account) external {
        uint256 due = (address(this).balance + totalReleased) * shares[account] / 100 - released[account];
        require(due > 0, "nothing due");
        released[account] += due;
        totalReleased += due;
        pay(account, due);
    }
}

contract CharityFund {
    struct Cause { address payable wallet; uint256 percent; uint256 received; }
    struct Gift { address donor; uint256 amount; }
    Cause[] public causes;
    Gift[] public gifts;

    constructor() { causes.push(Cause(payable(msg.sender), 100, 0)); }

    function donate() external payable {
        require(msg.value >= 0.001 ether, "too small");
        gifts.push(Gift(msg.sender, msg.value));
        for (uint256 i = 0; i < causes.length; i++) {
            uint256 part = msg.value * causes[i].percent / 100;
            causes[i].received += part;
            causes[i].wallet.transfer(part);
        }
    }
}

contract BatchSender {
    function send(address[] calldata to, uint256[] calldata amounts) external payable {
        for (uint256 i; i < to.length; i++) pay(to[i], amounts[i]);
        if (address(this).balance > 0) pay(msg.sender, address(this).balance);
    }
}

contract Payroll is Owned {
    struct Employee { address account; uint256 salary; uint256 paidAt; }
    Employee[] public staff;
    uint256 public funded;

    receive() external payable { funded += msg.value; }

    function hire(address account, uint256 salary) external onlyOwner {
        staff.push(Employee(account, salary, block.timestamp));
    }

    function run() external {
        for (uint256 i; i < staff.length; i++) {
            uint256 due = staff[i].salary * (block.timestamp - staff[i].paidAt) / 30 days;
            if (due > address(this).balance) break;
            staff[i].paidAt = block.timestamp;
            pay(staff[i].account, due);
        }
    }
}

contract TipJar is Owned {
    struct Post { address author; string text; uint256 tips; }
    Post[] public posts;
    mapping(address => uint256) public given;

    function publish(string calldata text) external { posts.push(Post(msg.sender, text, 0)); }

    function tip(uint256 id) external payable {
        posts[id].tips += msg.value;
        given[msg.sender] += msg.value;
        pay(posts[id].author, msg.value * 98 / 100);
        pay(owner, address(this).balance);
    }
}

contract RevenueShares is Token {
    uint256 public perShare;
    mapping(address => uint256) public settledAt;
    mapping(address => uint256) public owed;

    constructor() { mint(msg.sender, 1e24); }

    receive() external payable { perShare += msg.value * 1e18 / totalSupply; }

    function claim() external {
        settle(msg.sender);
        uint256 amount = owed[msg.sender];
        owed[msg.sender] = 0;
        pay(msg.sender, amount);
    }

    function move(address from, address to, uint256 amount) internal override {
        settle(from);
        settle(to);
        super.move(from, to, amount);
    }

    function settle(address holder) private {
        owed[holder] += balanceOf[holder] * (perShare - settledAt[holder]) / 1e18;
        settledAt[holder] = perShare;
    }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test a detector and never trained on. Do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract DutchSale is Token, Owned {
    uint256 public immutable opened = block.timestamp;
    mapping(address => uint256) public committed;

    function price() public view returns (uint256) { return 1e15 - (block.timestamp - opened) * 1e8; }

    function commit(uint256 units) external payable {
        uint256 cost = units * price();
        require(msg.value >= cost, "underpaid");
        committed[msg.sender] += cost;
        mint(msg.sender, units * 1e18);
        pay(owner, cost);
        if (msg.value > cost) pay(msg.sender, msg.value - cost);
    }
}

contract AllOrNothing {
    address[] backers;
    mapping(address => uint256) public pledged;
    address payable public maker = payable(msg.sender);
    uint256 public until = block.timestamp + 30 days;

    function back() external payable {
        require(block.timestamp < until, "over");
        if (pledged[msg.sender] == 0) backers.push(msg.sender);
        pledged[msg.sender] += msg.value;
        if (address(this).balance >= 20 ether) maker.transfer(address(this).balance);
    }

    function refundAll() external {
        require(block.timestamp >= until, "running");
        for (uint256 i; i < backers.length; i++) {
            uint256 amount = pledged[backers[i]];
            pledged[backers[i]] = 0;
            payable(backers[i]).transfer(amount);
        }
    }
}

contract ShopEscrow is Owned {
    enum State { Paid, Shipped, Closed }
    struct Order { address payable customer; address payable merchant; uint256 total; State state; }
    mapping(uint256 => Order) public orders;
    uint256 public count;

    function order(address payable merchant) external payable {
        require(msg.value > 0, "nothing paid");
        orders[++count] = Order(payable(msg.sender), merchant, msg.value, State.Paid);
    }

    function ship(uint256 id) external {
        require(msg.sender == orders[id].merchant && orders[id].state == State.Paid);
        orders[id].state = State.Shipped;
    }

    function confirm(uint256 id) external {
        Order storage o = orders[id];
        require(msg.sender == o.customer && o.state == State.Shipped);
        o.state = State.Closed;
        pay(owner, o.total * 2 / 100);
        o.merchant.transfer(o.total * 98 / 100);
    }

    function cancel(uint256 id) external {
        Order storage o = orders[id];
        require(msg.sender == o.customer && o.state == State.Paid);
        o.state = State.Closed;
        o.customer.transfer(o.total);
    }
}

contract RoyaltyRouter {
    struct Party { address payable account; uint16 bps; }
    Party[] public parties;
    uint256 public received;

    constructor() { parties.push(Party(payable(msg.sender), 10_000)); }

    receive() external payable { received += msg.value; }

    function flush() external {
        uint256 funds = address(this).balance;
        for (uint256 i; i < parties.length; ++i) parties[i].account.transfer(funds * parties[i].bps / 10_000);
    }
}

contract AprStaking is Owned {
    mapping(address => uint256) public principal;
    mapping(address => uint256) public since;
    uint256 public rewardPool;
    uint256 public aprBps = 500;

    function addRewards() external payable onlyOwner { rewardPool += msg.value; }

    function stake() external payable {
        require(msg.value > 0 && principal[msg.sender] == 0, "already staking");
        principal[msg.sender] = msg.value;
        since[msg.sender] = block.timestamp;
    }

    function exit() external {
        uint256 amount = principal[msg.sender];
        uint256 reward = amount * aprBps * (block.timestamp - since[msg.sender]) / 365 days / 10_000;
        require(reward <= rewardPool, "pool empty");
        rewardPool -= reward;
        principal[msg.sender] = 0;
        payable(msg.sender).transfer(amount + reward);
    }
}

contract SealedBids {
    struct Bid { bytes32 hash; uint256 deposit; }
    mapping(address => Bid) public bids;
    address public best;
    uint256 public bestPrice;
    address payable public seller = payable(msg.sender);

    function bid(bytes32 hash) external payable { bids[msg.sender] = Bid(hash, bids[msg.sender].deposit + msg.value); }

    function reveal(uint256 price, bytes32 salt) external {
        Bid memory b = bids[msg.sender];
        delete bids[msg.sender];
        if (b.hash == keccak256(abi.encode(price, salt)) && price <= b.deposit && price > bestPrice) {
            if (best != address(0)) pay(best, bestPrice);
            (best, bestPrice) = (msg.sender, price);
            b.deposit -= price;
        }
        pay(msg.sender, b.deposit);
    }

    function finish() external { seller.transfer(bestPrice); }
}

contract NameRegistry is Owned {
    struct Record { address holder; uint256 expires; uint256 deposit; }
    mapping(bytes32 => Record) public records;

    function register(bytes32 name) external payable {
        Record memory old = records[name];
        require(old.expires < block.timestamp && msg.value >= 0.01 ether, "taken");
        records[name] = Record(msg.sender, block.timestamp + 365 days, msg.value - 0.005 ether);
        pay(owner, 0.005 ether);
        if (old.deposit > 0) pay(old.holder, old.deposit);
    }
}

contract MutualCover is Owned {
    address[] public members;
    mapping(address => uint256) public premiums;
    mapping(address => uint256) public claims;

    function insure() external payable {
        require(msg.value >= 0.01 ether, "premium");
        if (premiums[msg.sender] == 0) members.push(msg.sender);
        premiums[msg.sender] += msg.value;
    }

    function file(uint256 amount) external {
        require(amount <= premiums[msg.sender] * 10, "beyond the cover");
        claims[msg.sender] = amount;
    }

    function approve(address member) external onlyOwner {
        uint256 amount = claims[member];
        claims[member] = 0;
        pay(member, amount);
    }
}

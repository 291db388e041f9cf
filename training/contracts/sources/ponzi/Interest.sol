// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract FourPercent {
    mapping(address => uint256) public invested;
    mapping(address => uint256) public since;

    receive() external payable {
        if (invested[msg.sender] != 0) {
            uint256 blocks = block.number - since[msg.sender];
            payable(msg.sender).transfer(invested[msg.sender] * 4 / 100 * blocks / 7200);
        }
        since[msg.sender] = block.number;
        invested[msg.sender] += msg.value;
    }
}

contract YieldPlans is Guarded {
    struct Deposit { uint8 plan; uint256 amount; uint256 start; }
    struct User { Deposit[] deposits; uint256 checkpoint; address referrer; uint256 bonus; }
    mapping(address => User) internal users;
    uint256[3] public daily = [20, 35, 50];
    uint256[3] public referral = [70, 30, 10];
    uint256 public totalInvested;
    address public marketing = msg.sender;

    event NewDeposit(address indexed user, uint8 plan, uint256 amount);

    function invest(address referrer, uint8 plan) external payable {
        require(msg.value >= 0.05 ether && plan < 3, "invalid deposit");
        pay(marketing, msg.value * 100 / 1000);
        User storage user = users[msg.sender];
        if (user.referrer == address(0) && users[referrer].deposits.length > 0) user.referrer = referrer;
        address up = user.referrer;
        for (uint256 i; i < 3 && up != address(0); i++) {
            users[up].bonus += msg.value * referral[i] / 1000;
            up = users[up].referrer;
        }
        user.deposits.push(Deposit(plan, msg.value, block.timestamp));
        totalInvested += msg.value;
        emit NewDeposit(msg.sender, plan, msg.value);
    }

    function dividends(address account) public view returns (uint256 sum) {
        User storage user = users[account];
        for (uint256 i; i < user.deposits.length; i++) {
            Deposit storage d = user.deposits[i];
            uint256 from = d.start > user.checkpoint ? d.start : user.checkpoint;
            sum += d.amount * daily[d.plan] / 1000 * (block.timestamp - from) / 1 days;
        }
    }

    function withdraw() external nonReentrant {
        uint256 amount = dividends(msg.sender) + users[msg.sender].bonus;
        users[msg.sender].bonus = 0;
        users[msg.sender].checkpoint = block.timestamp;
        if (amount > address(this).balance) amount = address(this).balance;
        pay(msg.sender, amount);
    }
}

contract Miner is Owned {
    mapping(address => uint256) public miners;
    mapping(address => uint256) public stored;
    mapping(address => uint256) public hatchedAt;
    mapping(address => address) public referrer;
    uint256 public market = 108_000_000_000;

    function buy(address ref) external payable {
        uint256 bought = trade(msg.value, address(this).balance - msg.value, market);
        pay(owner, msg.value * 3 / 100);
        stored[msg.sender] += bought - bought * 3 / 100;
        compound(ref);
    }

    function compound(address ref) public {
        if (referrer[msg.sender] == address(0) && ref != msg.sender) referrer[msg.sender] = ref;
        uint256 used = eggs(msg.sender);
        miners[msg.sender] += used / 1_080_000;
        stored[msg.sender] = 0;
        hatchedAt[msg.sender] = block.timestamp;
        stored[referrer[msg.sender]] += used / 8;
        market += used / 5;
    }

    function sell() external {
        uint256 held = eggs(msg.sender);
        uint256 worth = trade(held, market, address(this).balance);
        stored[msg.sender] = 0;
        hatchedAt[msg.sender] = block.timestamp;
        market += held;
        pay(owner, worth * 3 / 100);
        pay(msg.sender, worth - worth * 3 / 100);
    }

    function eggs(address account) public view returns (uint256) {
        uint256 waited = block.timestamp - hatchedAt[account];
        return stored[account] + miners[account] * (waited < 1_080_000 ? waited : 1_080_000);
    }

    function trade(uint256 sold, uint256 have, uint256 want) private pure returns (uint256) {
        return want * sold / (have + sold);
    }
}

contract CappedReturn is Owned {
    struct Account { uint256 principal; uint256 taken; uint256 touched; }
    mapping(address => Account) public accounts;

    function deposit(address friend) external payable {
        require(msg.value >= 0.01 ether, "minimum");
        if (accounts[msg.sender].principal > 0) harvest();
        accounts[msg.sender].principal += msg.value;
        accounts[msg.sender].touched = block.timestamp;
        pay(owner, msg.value * 12 / 100);
        if (accounts[friend].principal > 0) pay(friend, msg.value * 5 / 100);
    }

    function harvest() public {
        Account storage a = accounts[msg.sender];
        uint256 amount = a.principal * (block.timestamp - a.touched) / 1 hours * 25 / 10_000;
        if (a.taken + amount > a.principal * 2) amount = a.principal * 2 - a.taken;
        a.taken += amount;
        a.touched = block.timestamp;
        pay(msg.sender, amount);
    }
}

contract DividendCoin is Owned {
    mapping(address => uint256) public coins;
    mapping(address => uint256) public excluded;
    mapping(address => uint256) public commission;
    uint256 public supply;
    uint256 public perCoin;

    function buy(address referrer) external payable {
        uint256 tax = msg.value / 10;
        uint256 bought = (msg.value - tax) * 1e18 / (1e11 + supply / 1e8);
        if (coins[referrer] > 0 && referrer != msg.sender) {
            commission[referrer] += tax / 3;
            tax -= tax / 3;
        }
        if (supply > 0) perCoin += tax * 2 ** 64 / supply;
        supply += bought;
        coins[msg.sender] += bought;
        excluded[msg.sender] += perCoin * bought;
    }

    function withdraw() external {
        uint256 due = (perCoin * coins[msg.sender] - excluded[msg.sender]) / 2 ** 64;
        excluded[msg.sender] += due * 2 ** 64;
        due += commission[msg.sender];
        commission[msg.sender] = 0;
        pay(msg.sender, due);
    }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test a detector and never trained on. Do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract LinkedLine {
    struct Link { address payable wallet; uint256 payout; uint256 next; }
    mapping(uint256 => Link) links;
    uint256 head = 1;
    uint256 tail;
    address payable dev = payable(msg.sender);

    function invest() external payable {
        require(msg.value >= 1e16, "min");
        tail += 1;
        links[tail] = Link(payable(msg.sender), msg.value + msg.value / 2, tail + 1);
        dev.transfer(msg.value * 4 / 100);
        drain();
    }

    function drain() internal {
        Link storage first = links[head];
        if (head > tail || first.payout > address(this).balance) return;
        head = first.next;
        if (first.wallet.send(first.payout)) drain();
    }
}

contract TieredLines is Owned {
    mapping(uint8 => address[]) public lines;
    mapping(uint8 => uint256) public turn;
    mapping(uint8 => uint256) public pot;

    function enter(uint8 tier) external payable {
        uint256 price = 0.1 ether * (uint256(tier) + 1);
        require(tier < 4 && msg.value == price, "wrong price");
        lines[tier].push(msg.sender);
        pot[tier] += msg.value;
        if (pot[tier] >= 2 * price) {
            pot[tier] -= 2 * price;
            pay(lines[tier][turn[tier]++], price * 19 / 10);
            pay(owner, price / 10);
        }
    }
}

contract DirectSponsor {
    mapping(address => address) public sponsorOf;
    mapping(address => bool) public member;

    constructor() { member[msg.sender] = true; sponsorOf[msg.sender] = msg.sender; }

    function join(address sponsor) external payable {
        require(msg.value == 1 ether && member[sponsor] && !member[msg.sender]);
        member[msg.sender] = true;
        sponsorOf[msg.sender] = sponsor;
        pay(sponsor, 0.5 ether);
        pay(sponsorOf[sponsor], 0.3 ether);
        pay(sponsorOf[sponsorOf[sponsor]], 0.2 ether);
    }
}

contract TernaryHeap is Owned {
    struct Seat { address payable account; uint256 paidIn; uint256 paidOut; }
    Seat[] public seats;

    function sit() external payable {
        require(msg.value >= 0.03 ether, "minimum");
        uint256 at = seats.length;
        seats.push(Seat(payable(msg.sender), msg.value, 0));
        uint256 share = msg.value / 2;
        while (at != 0) {
            at = (at - 1) / 3;
            seats[at].paidOut += share;
            seats[at].account.transfer(share);
            share /= 2;
        }
    }

    function skim() external onlyOwner { pay(owner, address(this).balance); }
}

contract Baton is Guarded {
    struct Runner { address who; uint96 paid; }
    Runner public runner = Runner(msg.sender, 0.01 ether);
    address immutable house = msg.sender;

    error Underpaid(uint256 needed);

    function grab() external payable nonReentrant {
        Runner memory previous = runner;
        uint256 needed = uint256(previous.paid) * 15 / 10;
        if (msg.value < needed) revert Underpaid(needed);
        runner = Runner(msg.sender, uint96(msg.value));
        pay(previous.who, uint256(previous.paid) * 14 / 10);
        pay(house, address(this).balance);
    }
}

contract CappedFalls is Owned {
    address[] investors;
    mapping(address => uint256) public remaining;

    fallback() external payable {
        uint256 left = msg.value - msg.value / 12;
        pay(owner, msg.value / 12);
        for (uint256 i; i < investors.length && left > 0; ++i) {
            address investor = investors[i];
            uint256 part = remaining[investor] / 5;
            if (part > left) part = left;
            remaining[investor] -= part;
            left -= part;
            payable(investor).transfer(part);
        }
        investors.push(msg.sender);
        remaining[msg.sender] += msg.value * 2;
    }
}

contract WeeklyDoubler {
    struct Plan { uint256 amount; uint256 due; }
    mapping(address => Plan) public plans;
    address payable admin = payable(msg.sender);

    function invest() external payable {
        require(plans[msg.sender].amount == 0 && msg.value >= 0.1 ether);
        plans[msg.sender] = Plan(msg.value, block.timestamp + 7 days);
        admin.transfer(msg.value / 10);
    }

    function collect() external {
        require(block.timestamp >= plans[msg.sender].due, "wait");
        uint256 amount = plans[msg.sender].amount * 2;
        delete plans[msg.sender];
        payable(msg.sender).transfer(amount);
    }
}

contract LastTen is Owned {
    address[10] public recent;
    uint256 public count;

    receive() external payable {
        require(msg.value >= 0.02 ether, "minimum");
        for (uint256 i; i < 10; i++) {
            if (recent[i] != address(0)) pay(recent[i], msg.value * 9 / 100);
        }
        recent[count++ % 10] = msg.sender;
        pay(owner, address(this).balance);
    }
}

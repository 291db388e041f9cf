// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract Cascade {
    struct Investor { address payable account; uint256 amount; }
    Investor[] public investors;
    address payable public owner = payable(msg.sender);

    receive() external payable {
        require(msg.value >= 0.1 ether);
        investors.push(Investor(payable(msg.sender), msg.value));
        owner.transfer(msg.value / 10);
        for (uint256 i = 0; i < investors.length; i++) {
            uint256 due = investors[i].amount * 6 / 100;
            if (address(this).balance < due) break;
            investors[i].account.transfer(due);
        }
    }
}

contract ProRata is Owned, Guarded {
    address[] public holders;
    mapping(address => uint256) public invested;
    uint256 public total;

    event Invested(address indexed who, uint256 amount);

    function invest() external payable nonReentrant {
        require(msg.value > 0, "empty");
        uint256 spread = msg.value * 9 / 10;
        for (uint256 i; i < holders.length; ++i) {
            pay(holders[i], spread * invested[holders[i]] / total);
        }
        if (invested[msg.sender] == 0) holders.push(msg.sender);
        invested[msg.sender] += msg.value;
        total += msg.value;
        pay(owner, address(this).balance);
        emit Invested(msg.sender, msg.value);
    }
}

contract EqualRain {
    mapping(uint256 => address) public member;
    uint256 public size;

    function join() external payable {
        require(msg.value >= 0.01 ether, "minimum");
        for (uint256 i = 0; i < size; i++) payable(member[i]).transfer(msg.value / size);
        member[size++] = msg.sender;
    }
}

contract DailyRound is Owned {
    struct Stake { address who; uint256 amount; uint256 paidAt; }
    Stake[] public stakes;
    uint256 public round;

    receive() external payable {
        require(msg.value >= 0.01 ether);
        stakes.push(Stake(msg.sender, msg.value, block.timestamp));
        pay(owner, msg.value * 15 / 100);
    }

    function payout() external {
        round++;
        for (uint256 i; i < stakes.length && gasleft() > 60_000; i++) {
            Stake storage s = stakes[i];
            if (s.paidAt + 1 days > block.timestamp) continue;
            s.paidAt = block.timestamp;
            pay(s.who, s.amount * 333 / 10_000);
        }
    }
}

contract CreditedRain is Owned {
    struct Share { address holder; uint256 weight; }
    Share[] public shares;
    mapping(address => uint256) public dividends;
    uint256 public weight;

    function buy() external payable {
        require(msg.value >= 0.05 ether);
        for (uint256 i; i < shares.length; i++) {
            dividends[shares[i].holder] += msg.value * 95 / 100 * shares[i].weight / weight;
        }
        dividends[owner] += msg.value * 5 / 100;
        shares.push(Share(msg.sender, msg.value));
        weight += msg.value;
    }

    function withdraw() external {
        uint256 amount = dividends[msg.sender];
        dividends[msg.sender] = 0;
        pay(msg.sender, amount);
    }
}

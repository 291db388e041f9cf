// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract Doubler {
    struct Entry { address payable account; uint256 amount; }
    Entry[] public queue;
    uint256 public next;
    address payable public owner = payable(msg.sender);

    receive() external payable {
        require(msg.value >= 0.01 ether, "too little");
        queue.push(Entry(payable(msg.sender), msg.value));
        owner.transfer(msg.value / 20);
        while (address(this).balance >= queue[next].amount * 2) {
            queue[next].account.transfer(queue[next].amount * 2);
            next++;
        }
    }
}

contract ParallelQueue is Owned {
    address[] public members;
    uint256[] public owed;
    uint256 public head;
    uint256 public pool;
    uint256 public fees;
    uint256 public percent = 135;

    function join() public payable {
        require(msg.value >= 0.05 ether && msg.value <= 20 ether);
        members.push(msg.sender);
        owed.push(msg.value * percent / 100);
        fees += msg.value * 3 / 100;
        pool += msg.value * 97 / 100;
        while (head < members.length && pool >= owed[head]) {
            pool -= owed[head];
            pay(members[head], owed[head]);
            head += 1;
        }
    }

    function setPercent(uint256 value) external onlyOwner { percent = value; }

    function collect() external onlyOwner {
        pay(owner, fees);
        fees = 0;
    }
}

contract MappedQueue is Guarded {
    struct Position { address holder; uint96 due; uint64 since; }
    mapping(uint256 => Position) public positions;
    uint128 public first;
    uint128 public last;
    address private immutable treasury = msg.sender;

    event Opened(address indexed holder, uint256 id, uint256 amount);
    event Closed(address indexed holder, uint256 id, uint256 amount);
    error TooSmall();

    function open() external payable nonReentrant {
        if (msg.value < 0.1 ether) revert TooSmall();
        positions[last] = Position(msg.sender, uint96(msg.value * 3 / 2), uint64(block.timestamp));
        emit Opened(msg.sender, last++, msg.value);
        pay(treasury, msg.value * 800 / 10_000);
        for (uint256 i; i < 5 && first < last; ++i) {
            Position memory p = positions[first];
            if (address(this).balance < p.due) break;
            delete positions[first];
            emit Closed(p.holder, first++, p.due);
            pay(p.holder, p.due);
        }
    }
}

contract PartialQueue {
    struct Deposit { address from; uint128 paid; uint128 expected; }
    Deposit[] private line;
    uint256 public current;
    address private constant PROMOTER = address(0xBEEF);

    fallback() external payable {
        if (msg.value == 0) return;
        require(gasleft() > 220_000, "more gas");
        line.push(Deposit(msg.sender, uint128(msg.value), uint128(msg.value * 121 / 100)));
        payable(PROMOTER).transfer(msg.value * 7 / 100);
        uint128 money = uint128(address(this).balance);
        uint256 i = current;
        for (; i < line.length && gasleft() > 50_000; i++) {
            Deposit storage d = line[i];
            if (money < d.expected) {
                d.expected -= money;
                pay(d.from, money);
                break;
            }
            money -= d.expected;
            pay(d.from, d.expected);
            delete line[i];
        }
        current = i;
    }

    function waiting() external view returns (uint256) { return line.length - current; }
}

contract EveryThird {
    address payable[] public tickets;
    uint256 public served;

    function buy() external payable {
        require(msg.value == 1 ether, "one ether");
        tickets.push(payable(msg.sender));
        if (tickets.length % 3 == 0) tickets[served++].transfer(3 ether);
    }
}

contract CrankedQueue is Owned, Guarded {
    struct Claim { address account; uint256 amount; bool settled; }
    Claim[] public claims;
    uint256 public cursor;
    bool public paused;

    function deposit() external payable {
        require(!paused && msg.value > 0.01 ether, "closed");
        claims.push(Claim(msg.sender, msg.value, false));
        pay(owner, msg.value / 10);
    }

    function process(uint256 most) external nonReentrant {
        while (most-- > 0 && cursor < claims.length) {
            Claim storage c = claims[cursor];
            uint256 due = c.amount + c.amount / 4;
            if (due > address(this).balance) return;
            c.settled = true;
            cursor++;
            pay(c.account, due);
        }
    }

    function pause(bool value) external onlyOwner { paused = value; }
}

contract CreditedQueue is Owned {
    struct Slot { address account; uint256 target; }
    Slot[] public slots;
    mapping(address => uint256) public credit;
    uint256 public front;
    uint256 public unassigned;

    function enter() external payable {
        require(msg.value >= 0.02 ether);
        slots.push(Slot(msg.sender, msg.value * 180 / 100));
        credit[owner] += msg.value / 25;
        unassigned += msg.value - msg.value / 25;
        while (unassigned >= slots[front].target) {
            unassigned -= slots[front].target;
            credit[slots[front].account] += slots[front].target;
            front++;
        }
    }

    function withdraw() external {
        uint256 amount = credit[msg.sender];
        credit[msg.sender] = 0;
        pay(msg.sender, amount);
    }
}

contract TokenFront is Token, Owned {
    struct Bond { address buyer; uint256 price; }
    Bond[] internal bonds;
    uint256 internal matured;

    function bond() external payable {
        require(msg.value != 0, "nothing sent");
        mint(msg.sender, msg.value * 1000);
        Bond storage added = bonds.push();
        added.buyer = msg.sender;
        added.price = msg.value;
        Bond storage oldest = bonds[matured];
        uint256 due = oldest.price * 14 / 10;
        if (address(this).balance > due) {
            unchecked { ++matured; }
            pay(oldest.buyer, due);
        }
    }

    function sweep(uint256 amount) external onlyOwner { pay(owner, amount); }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract Escrow {
    address payable public buyer;
    address payable public seller = payable(msg.sender);
    uint256 public amount;

    function fund() external payable {
        require(buyer == address(0) && msg.value > 0, "already funded");
        buyer = payable(msg.sender);
        amount = msg.value;
    }

    function release() external {
        require(msg.sender == buyer, "only the buyer");
        seller.transfer(amount);
    }

    function refund() external {
        require(msg.sender == seller, "only the seller");
        buyer.transfer(amount);
    }
}

contract ArbitratedDeals is Owned, Guarded {
    struct Deal { address payer; address payee; uint256 amount; bool open; }
    Deal[] public deals;

    event Settled(uint256 indexed id, address to);

    function create(address payee) external payable returns (uint256) {
        uint256 fee = msg.value / 100;
        deals.push(Deal(msg.sender, payee, msg.value - fee, true));
        pay(owner, fee);
        return deals.length - 1;
    }

    function release(uint256 id) external nonReentrant {
        require(msg.sender == deals[id].payer, "not the payer");
        settle(id, deals[id].payee);
    }

    function arbitrate(uint256 id, bool refund) external onlyOwner {
        settle(id, refund ? deals[id].payer : deals[id].payee);
    }

    function settle(uint256 id, address to) private {
        require(deals[id].open, "closed");
        deals[id].open = false;
        pay(to, deals[id].amount);
        emit Settled(id, to);
    }
}

contract HashLock {
    struct Swap { address sender; address receiver; uint256 amount; uint256 expires; }
    mapping(bytes32 => Swap) public swaps;

    function lock(bytes32 hash, address receiver, uint256 duration) external payable {
        require(swaps[hash].amount == 0 && msg.value > 0);
        swaps[hash] = Swap(msg.sender, receiver, msg.value, block.timestamp + duration);
    }

    function redeem(bytes calldata secret) external {
        Swap memory s = swaps[sha256(secret)];
        delete swaps[sha256(secret)];
        pay(s.receiver, s.amount);
    }

    function reclaim(bytes32 hash) external {
        Swap memory s = swaps[hash];
        require(block.timestamp > s.expires, "not expired");
        delete swaps[hash];
        pay(s.sender, s.amount);
    }
}

contract Streams {
    struct Stream { address from; address to; uint256 amount; uint256 taken; uint64 start; uint64 length; }
    mapping(uint256 => Stream) public streams;
    uint256 public nextId;

    function start(address to, uint64 length) external payable {
        require(msg.value > 0 && length > 0, "empty stream");
        streams[nextId++] = Stream(msg.sender, to, msg.value, 0, uint64(block.timestamp), length);
    }

    function draw(uint256 id) public {
        Stream storage s = streams[id];
        uint256 elapsed = block.timestamp - s.start;
        uint256 due = (elapsed >= s.length ? s.amount : s.amount * elapsed / s.length) - s.taken;
        s.taken += due;
        pay(s.to, due);
    }

    function cancel(uint256 id) external {
        require(msg.sender == streams[id].from);
        draw(id);
        uint256 rest = streams[id].amount - streams[id].taken;
        delete streams[id];
        pay(msg.sender, rest);
    }
}

contract SharedWallet {
    struct Proposal { address to; uint256 amount; bytes data; uint256 approvals; bool done; }
    Proposal[] public proposals;
    mapping(address => bool) public isSigner;
    mapping(uint256 => mapping(address => bool)) public approved;
    mapping(address => uint256) public deposited;

    constructor() { isSigner[msg.sender] = true; }

    receive() external payable { deposited[msg.sender] += msg.value; }

    function propose(address to, uint256 amount, bytes calldata data) external {
        require(isSigner[msg.sender], "not a signer");
        proposals.push(Proposal(to, amount, data, 0, false));
    }

    function approve(uint256 id) external {
        require(isSigner[msg.sender] && !approved[id][msg.sender], "cannot approve");
        approved[id][msg.sender] = true;
        Proposal storage p = proposals[id];
        if (++p.approvals >= 2 && !p.done) {
            p.done = true;
            (bool ok,) = p.to.call{value: p.amount}(p.data);
            require(ok, "call failed");
        }
    }
}

contract Raffle is Owned {
    address payable[] public players;

    function enter() external payable {
        require(msg.value == 0.01 ether, "ticket price");
        players.push(payable(msg.sender));
        if (players.length == 50) {
            uint256 drawn = uint256(keccak256(abi.encodePacked(block.prevrandao, block.timestamp)));
            pay(owner, address(this).balance / 20);
            players[drawn % players.length].transfer(address(this).balance);
            delete players;
        }
    }
}

contract Wagers is Owned {
    struct Bet { address bettor; uint256 stake; bool side; }
    Bet[] public bets;
    mapping(bool => uint256) public staked;
    bool public decided;

    function bet(bool side) external payable {
        require(!decided && msg.value >= 0.01 ether);
        bets.push(Bet(msg.sender, msg.value, side));
        staked[side] += msg.value;
    }

    function decide(bool side) external onlyOwner {
        decided = true;
        uint256 pot = address(this).balance * 98 / 100;
        for (uint256 i; i < bets.length; i++) {
            if (bets[i].side == side) pay(bets[i].bettor, pot * bets[i].stake / staked[side]);
        }
        pay(owner, address(this).balance);
    }
}

contract Milestones {
    address public client;
    address public worker = msg.sender;
    uint256 public budget;
    uint256 public stage;

    function hire() external payable {
        require(client == address(0) && msg.value > 0, "taken");
        (client, budget) = (msg.sender, msg.value);
    }

    function approve() external {
        require(msg.sender == client && stage++ < 4, "refused");
        pay(worker, budget / 4);
    }

    function resign() external {
        require(msg.sender == worker);
        pay(client, address(this).balance);
    }
}

contract Bounties is Owned {
    struct Bounty { address poster; uint256 reward; uint256 deadline; address hunter; }
    mapping(uint256 => Bounty) public bounties;
    uint256 public count;
    uint256 public fees;

    function post(uint256 deadline) external payable {
        require(msg.value >= 0.01 ether, "too small");
        bounties[count++] = Bounty(msg.sender, msg.value, deadline, address(0));
    }

    function take(uint256 id) external { bounties[id].hunter = msg.sender; }

    function award(uint256 id) external {
        Bounty memory b = bounties[id];
        require(msg.sender == b.poster, "not the poster");
        delete bounties[id];
        fees += b.reward * 3 / 100;
        pay(b.hunter, b.reward * 97 / 100);
    }

    function expire(uint256 id) external {
        Bounty memory b = bounties[id];
        require(block.timestamp > b.deadline, "still open");
        delete bounties[id];
        pay(b.poster, b.reward);
    }

    function collect() external onlyOwner {
        pay(owner, fees);
        fees = 0;
    }
}

contract TimedLottery is Owned {
    struct Ticket { address player; uint256 paid; }
    Ticket[] public tickets;
    uint256 public pot;
    uint256 public closes;

    receive() external payable {
        require(msg.value >= 0.01 ether, "ticket price");
        tickets.push(Ticket(msg.sender, msg.value));
        pay(owner, msg.value / 20);
        pot += msg.value - msg.value / 20;
    }

    function draw() external {
        require(block.timestamp > closes, "too early");
        address winner = tickets[uint256(blockhash(block.number - 1)) % tickets.length].player;
        uint256 prize = pot;
        (pot, closes) = (0, block.timestamp + 1 days);
        delete tickets;
        pay(winner, prize);
    }
}

contract CoinToss is Owned {
    address public waiting;

    function play() external payable {
        require(msg.value == 0.1 ether, "stake");
        if (waiting == address(0)) {
            waiting = msg.sender;
            return;
        }
        address first = waiting;
        waiting = address(0);
        if (block.prevrandao % 2 == 0) pay(first, msg.value * 195 / 100);
        else pay(msg.sender, msg.value * 195 / 100);
    }

    function collect() external onlyOwner { pay(owner, address(this).balance); }
}

contract PredictionPool is Owned {
    mapping(address => mapping(uint8 => uint256)) public stakeOn;
    mapping(uint8 => uint256) public totalOn;
    uint256 public total;
    uint8 public outcome;

    function predict(uint8 choice) external payable {
        require(outcome == 0 && choice != 0 && msg.value > 0, "closed");
        stakeOn[msg.sender][choice] += msg.value;
        totalOn[choice] += msg.value;
        total += msg.value;
    }

    function resolve(uint8 result) external onlyOwner { outcome = result; }

    function claim() external {
        uint256 stake = stakeOn[msg.sender][outcome];
        stakeOn[msg.sender][outcome] = 0;
        pay(msg.sender, stake * total / totalOn[outcome]);
    }
}

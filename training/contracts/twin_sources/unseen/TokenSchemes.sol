// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.4.26;
import "Moves.sol";

contract InDollars is Ownable {
    IToken constant DOLLAR = IToken(0x1234567890123456789012345678901234567890);
    bool busy;
    modifier alone() { require(!busy && msg.sender == tx.origin, "not now"); busy = true; _; busy = false; }
}

// ponzi: a miner with one record a user, a bonus for compounding and a tax on early sales.
contract Orchard is InDollars {
    using Checked for uint256;
    struct Grower { uint256 paidIn; uint256 trees; uint256 fruit; uint256 tended; address sponsor; uint256 streak; uint256 paidOut; }
    mapping(address => Grower) public growers;
    uint256 public market = 1e11;
    uint256 public totalPaidIn;
    uint256 public totalPaidOut;
    uint256 public cutoff = 2 days;

    function plant(address sponsor, uint256 amount) public alone {
        Grower storage g = growers[msg.sender];
        Moves.pull(DOLLAR, msg.sender, address(this), amount);
        g.fruit = g.fruit.add(swap(amount, DOLLAR.balanceOf(address(this)).sub(amount), market));
        g.paidIn = g.paidIn.add(amount);
        if (g.sponsor == address(0) && sponsor != msg.sender) g.sponsor = sponsor;
        if (g.sponsor != address(0)) Moves.push(DOLLAR, g.sponsor, amount.mul(7).div(100));
        totalPaidIn = totalPaidIn.add(amount);
        graft();
    }
    function graft() public {
        Grower storage g = growers[msg.sender];
        uint256 fruit = ripe(msg.sender);
        g.trees = g.trees.add(fruit.add(fruit.mul(g.streak).div(50)).div(1080000));
        g.streak = g.streak.add(1);
        g.fruit = 0;
        g.tended = block.timestamp;
        market = market.add(fruit.div(5));
    }
    function pick() public alone {
        Grower storage g = growers[msg.sender];
        uint256 worth = swap(ripe(msg.sender), market, DOLLAR.balanceOf(address(this)));
        if (g.streak < 5) worth = worth.sub(worth.mul(60).div(100));
        g.fruit = 0;
        g.streak = 0;
        g.tended = block.timestamp;
        g.paidOut = g.paidOut.add(worth);
        totalPaidOut = totalPaidOut.add(worth);
        Moves.push(DOLLAR, msg.sender, worth);
    }
    function ripe(address who) public view returns (uint256) { return growers[who].fruit.add(block.timestamp.sub(growers[who].tended).min(cutoff).mul(growers[who].trees)); }
    function swap(uint256 given, uint256 pool, uint256 other) public pure returns (uint256) { return other.mul(given).div(pool.add(given)); }
}

// honest: lends at an index that grows with time, paid for by borrowers.
contract Lending is InDollars {
    using Checked for uint256;
    mapping(address => uint256) public supplied;
    mapping(address => uint256) public owed;
    uint256 public index = 1e18;
    uint256 public accrued;

    function accrue() public { index = index.add(index.mul(block.timestamp.sub(accrued)).div(3e9)); accrued = block.timestamp; }
    function supply(uint256 amount) public { accrue(); Moves.pull(DOLLAR, msg.sender, address(this), amount); supplied[msg.sender] = supplied[msg.sender].add(amount.mul(1e18).div(index)); }
    function redeem(uint256 units) public { accrue(); supplied[msg.sender] = supplied[msg.sender].sub(units); Moves.push(DOLLAR, msg.sender, units.mul(index).div(1e18)); }
    function lend(address to, uint256 amount) public onlyOwner { accrue(); owed[to] = owed[to].add(amount.mul(1e18).div(index)); Moves.push(DOLLAR, to, amount); }
    function repay(uint256 units) public { accrue(); owed[msg.sender] = owed[msg.sender].sub(units); Moves.pull(DOLLAR, msg.sender, address(this), units.mul(index).div(1e18)); }
}

// ponzi: one percent a day up to 310%, with bonuses up fifteen levels.
contract Cycles is InDollars {
    struct Member { address upline; uint256 deposit; uint256 since; uint256 drawn; uint256 bonus; }
    mapping(address => Member) public members;

    function enter(address upline, uint256 amount) public {
        Member storage m = members[msg.sender];
        require(m.drawn >= m.deposit * 31 / 10, "a cycle is running");
        Moves.pull(DOLLAR, msg.sender, address(this), amount);
        if (m.upline == address(0)) m.upline = upline;
        m.deposit = amount;
        m.drawn = 0;
        m.since = block.timestamp;
        members[m.upline].bonus += amount / 10;
        Moves.push(DOLLAR, owner, amount / 20);
    }
    function draw() public {
        Member storage m = members[msg.sender];
        uint256 due = m.deposit * ((block.timestamp - m.since) / 1 days) / 100 - m.drawn;
        if (m.drawn + due > m.deposit * 31 / 10) due = m.deposit * 31 / 10 - m.drawn;
        m.drawn += due;
        address up = m.upline;
        for (uint8 i = 0; i < 15 && up != address(0); i++) { members[up].bonus += due / 20; up = members[up].upline; }
        due += m.bonus;
        m.bonus = 0;
        Moves.push(DOLLAR, msg.sender, due);
    }
}

// honest: a term deposit, whose interest the owner puts in by plain transfers.
contract TermDeposit is InDollars {
    using Checked for uint256;
    struct Term { uint256 amount; uint256 start; }
    mapping(address => Term) public terms;

    function lock(uint256 amount) public { require(terms[msg.sender].amount == 0); Moves.pull(DOLLAR, msg.sender, address(this), amount); terms[msg.sender] = Term(amount, block.timestamp); }
    function unlock() public {
        Term memory t = terms[msg.sender];
        delete terms[msg.sender];
        Moves.push(DOLLAR, msg.sender, t.amount.add(t.amount.mul(5).mul(block.timestamp.sub(t.start)).div(36500 days)));
    }
}

// ponzi: each level's fee goes straight from the newcomer to a member above, found by number.
contract Ladder is InDollars {
    struct Rung { uint256 id; uint256 parent; uint256 level; }
    mapping(address => Rung) public rungs;
    mapping(uint256 => address) public byId;
    uint256 public count;

    function join(uint256 parent) public {
        require(rungs[msg.sender].id == 0 && parent <= count);
        rungs[msg.sender] = Rung(++count, parent, 0);
        byId[count] = msg.sender;
        climb();
    }
    function climb() public {
        uint256 level = ++rungs[msg.sender].level;
        address above = msg.sender;
        for (uint256 i = 0; i < level; i++) above = byId[rungs[above].parent];
        Moves.pull(DOLLAR, msg.sender, above == address(0) ? owner : above, 10e18 * 2**level);
    }
}

// honest: a subscription, with a commission for the one who recommended it.
contract Membership is InDollars {
    mapping(address => uint256) public until;
    mapping(address => address) public recommender;

    function subscribe(address friend) public {
        if (recommender[msg.sender] == address(0)) recommender[msg.sender] = friend;
        Moves.pull(DOLLAR, msg.sender, owner, 9e18);
        Moves.pull(DOLLAR, msg.sender, recommender[msg.sender], 1e18);
        until[msg.sender] = block.timestamp + 30 days;
    }
}

// ponzi: numbered deposits that earn by the second, and whose principal comes back after a lock.
contract NumberedDeposits is InDollars {
    struct Deposit { address holder; uint256 amount; uint256 start; uint256 claimed; }
    mapping(uint256 => Deposit) public deposits;
    mapping(address => uint256) public commissions;
    uint256 public next;

    function deposit(uint256 amount, address referrer) public alone {
        Moves.pull(DOLLAR, msg.sender, address(this), amount);
        Moves.push(DOLLAR, owner, amount * 3 / 100);
        commissions[referrer] += amount * 5 / 100;
        deposits[next++] = Deposit(msg.sender, amount, block.timestamp, block.timestamp);
    }
    function claim(uint256 id) public alone {
        require(deposits[id].holder == msg.sender);
        uint256 due = (block.timestamp - deposits[id].claimed) * deposits[id].amount * 150 / 10000 / 1 days + commissions[msg.sender];
        deposits[id].claimed = block.timestamp;
        commissions[msg.sender] = 0;
        Moves.push(DOLLAR, msg.sender, due);
    }
    function exit(uint256 id) public alone {
        require(deposits[id].holder == msg.sender && block.timestamp > deposits[id].start + 35 days);
        uint256 amount = deposits[id].amount;
        deposits[id].amount = 0;
        Moves.push(DOLLAR, msg.sender, amount);
    }
}

// honest: vests what a grantor puts in.
contract Grants is InDollars {
    mapping(address => uint256) public granted;
    mapping(address => uint256) public start;
    mapping(address => uint256) public released;

    function grant(address to, uint256 amount) public { require(granted[to] == 0); Moves.pull(DOLLAR, msg.sender, address(this), amount); granted[to] = amount; start[to] = block.timestamp; }
    function release() public {
        uint256 due = granted[msg.sender] * Checked.min(block.timestamp - start[msg.sender], 365 days) / 365 days - released[msg.sender];
        released[msg.sender] += due;
        Moves.push(DOLLAR, msg.sender, due);
    }
}

// ponzi: pays 140% after a week, and commissions at once.
contract Maturity is InDollars {
    struct Note { uint256 payout; uint256 due; }
    mapping(address => Note[]) public notes;
    mapping(address => address) public invitedBy;

    function invest(uint256 amount, address inviter) public {
        Moves.pull(DOLLAR, msg.sender, address(this), amount);
        if (invitedBy[msg.sender] == address(0)) invitedBy[msg.sender] = inviter;
        Moves.push(DOLLAR, invitedBy[msg.sender], amount / 20);
        notes[msg.sender].push(Note(amount * 140 / 100, block.timestamp + 7 days));
    }
    function collect() public {
        uint256 sum;
        for (uint256 i = 0; i < notes[msg.sender].length; i++) {
            if (notes[msg.sender][i].due < block.timestamp) { sum += notes[msg.sender][i].payout; notes[msg.sender][i].payout = 0; }
        }
        Moves.push(DOLLAR, msg.sender, sum);
    }
}

// honest: a raffle that pays its pot to one ticket.
contract TokenRaffle is InDollars {
    address[] public tickets;
    function buy() public { Moves.pull(DOLLAR, msg.sender, address(this), 5e18); tickets.push(msg.sender); }
    function drawWinner() public onlyOwner {
        Moves.push(DOLLAR, tickets[uint256(blockhash(block.number - 1)) % tickets.length], DOLLAR.balanceOf(address(this)));
        delete tickets;
    }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.4.26;
import "Moves.sol";

contract Paid is Ownable {
    IToken public coin = IToken(0x00000000000000000000000000000000DeaDBeef);
    function take(uint256 amount) internal { Moves.pull(coin, msg.sender, address(this), amount); }
    function give(address to, uint256 amount) internal { Moves.push(coin, to, amount); }
    function held() public view returns (uint256) { return coin.balanceOf(address(this)); }
}

// ponzi: workers make grain with time, which sells along a curve for a part of the deposits.
contract GrainMiner is Paid {
    using Checked for uint256;
    uint256 public grainAWorker = 864000;
    uint256 public market = 86400000000;
    mapping(address => uint256) public workers;
    mapping(address => uint256) public grain;
    mapping(address => uint256) public lastHire;
    mapping(address => address) public referrer;

    function buy(address ref, uint256 amount) public {
        take(amount);
        uint256 bought = trade(amount, held().sub(amount), market);
        give(owner, amount.mul(5).div(100));
        grain[msg.sender] = grain[msg.sender].add(bought);
        hire(ref);
    }
    function hire(address ref) public {
        if (referrer[msg.sender] == address(0) && ref != msg.sender) referrer[msg.sender] = ref;
        uint256 used = grainOf(msg.sender);
        workers[msg.sender] = workers[msg.sender].add(used.div(grainAWorker));
        grain[msg.sender] = 0;
        lastHire[msg.sender] = block.timestamp;
        grain[referrer[msg.sender]] = grain[referrer[msg.sender]].add(used.div(10));
        market = market.add(used.div(5));
    }
    function sell() public {
        uint256 owned = grainOf(msg.sender);
        uint256 worth = trade(owned, market, held());
        grain[msg.sender] = 0;
        lastHire[msg.sender] = block.timestamp;
        market = market.add(owned);
        give(owner, worth.div(20));
        give(msg.sender, worth.sub(worth.div(20)));
    }
    function trade(uint256 t, uint256 s, uint256 b) public pure returns (uint256) {
        return b.mul(10000).div(s.mul(10000).add(t.mul(5000)).div(t).add(5000));
    }
    function grainOf(address who) public view returns (uint256) {
        return grain[who].add(grainAWorker.min(block.timestamp.sub(lastHire[who])).mul(workers[who]));
    }
}

// honest: shares of a pool, whose profit unlocks with time.
contract ShareVault is Paid {
    using Checked for uint256;
    uint256 public totalShares;
    uint256 public lockedProfit;
    uint256 public lastReport;
    mapping(address => uint256) public shares;

    function free() public view returns (uint256) {
        uint256 gone = block.timestamp.sub(lastReport).min(6 hours);
        return held().sub(lockedProfit.sub(lockedProfit.mul(gone).div(6 hours)));
    }
    function deposit(uint256 amount) public {
        uint256 minted = totalShares == 0 ? amount : amount.mul(totalShares).div(free());
        take(amount);
        give(owner, amount.div(1000));
        shares[msg.sender] = shares[msg.sender].add(minted);
        totalShares = totalShares.add(minted);
    }
    function withdrawAll() public {
        uint256 amount = shares[msg.sender].mul(free()).div(totalShares);
        totalShares = totalShares.sub(shares[msg.sender]);
        shares[msg.sender] = 0;
        give(msg.sender, amount);
    }
    function report(uint256 profit) public onlyOwner { take(profit); lockedProfit = profit; lastReport = block.timestamp; }
}

// ponzi: plans with a daily return, and three levels of commission.
contract DailyPlans is Paid {
    using Checked for uint256;
    struct Deposit { uint8 plan; uint256 amount; uint256 start; }
    struct User { Deposit[] deposits; uint256 checkpoint; address referrer; uint256 bonus; }
    mapping(address => User) users;
    uint256[] public percents = [20, 35, 50];
    uint256[] public commissions = [70, 30, 10];
    uint256 public divider = 1000;
    uint256 public totalInvested;

    function invest(address referrer, uint8 plan, uint256 amount) public {
        require(amount >= 5e18 && plan < 3, "invalid deposit");
        take(amount);
        give(owner, amount.mul(100).div(divider));
        User storage user = users[msg.sender];
        if (user.referrer == address(0) && users[referrer].deposits.length > 0) user.referrer = referrer;
        address up = user.referrer;
        for (uint256 i = 0; i < 3 && up != address(0); i++) {
            users[up].bonus = users[up].bonus.add(amount.mul(commissions[i]).div(divider));
            up = users[up].referrer;
        }
        user.deposits.push(Deposit(plan, amount, block.timestamp));
        totalInvested = totalInvested.add(amount);
    }
    function dividends(address who) public view returns (uint256 sum) {
        User storage user = users[who];
        for (uint256 i = 0; i < user.deposits.length; i++) {
            Deposit memory d = user.deposits[i];
            uint256 from = d.start > user.checkpoint ? d.start : user.checkpoint;
            sum = sum.add(d.amount.mul(percents[d.plan]).div(divider).mul(block.timestamp.sub(from)).div(1 days));
        }
    }
    function withdraw() public {
        uint256 amount = dividends(msg.sender).add(users[msg.sender].bonus).min(held());
        users[msg.sender].bonus = 0;
        users[msg.sender].checkpoint = block.timestamp;
        give(msg.sender, amount);
    }
}

// honest: a fixed rate and a referral bonus, both out of a reserve that the owner funds.
contract ReserveStaking is Paid {
    using Checked for uint256;
    struct Stake { uint256 amount; uint256 since; uint256 earned; address referrer; }
    mapping(address => Stake) public stakes;
    uint256 public reserve;

    function fund(uint256 amount) public onlyOwner { take(amount); reserve = reserve.add(amount); }
    function stake(uint256 amount, address referrer) public {
        settle();
        take(amount);
        stakes[msg.sender].amount = stakes[msg.sender].amount.add(amount);
        stakes[msg.sender].referrer = referrer;
        stakes[referrer].earned = stakes[referrer].earned.add(amount.div(200));
    }
    function claim() public {
        settle();
        uint256 earned = stakes[msg.sender].earned;
        stakes[msg.sender].earned = 0;
        reserve = reserve.sub(earned);
        give(msg.sender, earned);
    }
    function unstake(uint256 amount) public {
        settle();
        stakes[msg.sender].amount = stakes[msg.sender].amount.sub(amount);
        give(msg.sender, amount);
    }
    function settle() private {
        Stake storage s = stakes[msg.sender];
        s.earned = s.earned.add(s.amount.mul(8).mul(block.timestamp.sub(s.since)).div(36500 days));
        s.since = block.timestamp;
    }
}

// ponzi: the return is booked first and paid later, and commissions are sent at once.
contract BookedReturns is Paid {
    struct Player { address upline; uint256 invested; uint256 dividends; uint40 last; }
    mapping(address => Player) public players;
    uint8[4] public bonuses = [5, 3, 2, 1];

    function deposit(address upline, uint256 amount) public {
        take(amount);
        book(msg.sender);
        if (players[msg.sender].upline == address(0)) players[msg.sender].upline = upline;
        players[msg.sender].invested += amount;
        address up = players[msg.sender].upline;
        for (uint8 i = 0; i < 4; i++) {
            if (up == address(0)) break;
            give(up, amount * bonuses[i] / 100);
            up = players[up].upline;
        }
    }
    function withdraw() public {
        book(msg.sender);
        uint256 amount = players[msg.sender].dividends;
        players[msg.sender].dividends = 0;
        give(msg.sender, amount);
    }
    function book(address who) private {
        Player storage p = players[who];
        p.dividends += p.invested * (block.timestamp - p.last) * 3 / 8640000;
        p.last = uint40(block.timestamp);
    }
}

// honest: a fixed emission, shared by stake, in the staked token itself.
contract SharedEmission is Paid {
    using Checked for uint256;
    uint256 public rate;
    uint256 public updated;
    uint256 public perToken;
    uint256 public total;
    mapping(address => uint256) public staked;
    mapping(address => uint256) public paidPerToken;
    mapping(address => uint256) public rewards;

    modifier update() {
        uint256 current = total == 0 ? perToken : perToken.add(block.timestamp.sub(updated).mul(rate).mul(1e18).div(total));
        rewards[msg.sender] = rewards[msg.sender].add(staked[msg.sender].mul(current.sub(paidPerToken[msg.sender])).div(1e18));
        perToken = current;
        paidPerToken[msg.sender] = current;
        updated = block.timestamp;
        _;
    }
    function stake(uint256 amount) public update { total = total.add(amount); staked[msg.sender] = staked[msg.sender].add(amount); take(amount); }
    function withdraw(uint256 amount) public update { total = total.sub(amount); staked[msg.sender] = staked[msg.sender].sub(amount); give(msg.sender, amount); }
    function getReward() public update { uint256 reward = rewards[msg.sender]; rewards[msg.sender] = 0; give(msg.sender, reward); }
    function notify(uint256 reward) public onlyOwner update { rate = reward.div(7 days); }
}

// ponzi: eight percent a day with no referrals, a fee on deposits, and no way to the principal.
contract EightPercent is Paid {
    using Checked for uint256;
    mapping(address => uint256) public invested;
    mapping(address => uint256) public since;

    function deposit(uint256 amount) public {
        Moves.pull(coin, msg.sender, owner, amount.mul(6).div(100));
        take(amount.sub(amount.mul(6).div(100)));
        invested[msg.sender] = invested[msg.sender].add(amount);
        since[msg.sender] = block.timestamp;
    }
    function claim() public {
        uint256 amount = invested[msg.sender].mul(8).div(100).mul(block.timestamp.sub(since[msg.sender]).div(1 days));
        since[msg.sender] = block.timestamp;
        give(msg.sender, amount);
    }
}

// honest: what a payer streams reaches the payee with time, and never more.
contract Streams is Paid {
    using Checked for uint256;
    struct Stream { address payee; uint256 amount; uint256 start; uint256 length; uint256 taken; }
    Stream[] public streams;

    function open(address payee, uint256 amount, uint256 length) public {
        take(amount);
        give(owner, amount.div(500));
        streams.push(Stream(payee, amount.sub(amount.div(500)), block.timestamp, length, 0));
    }
    function draw(uint256 id) public {
        Stream storage s = streams[id];
        require(s.payee == msg.sender, "not yours");
        uint256 due = s.amount.mul(block.timestamp.sub(s.start).min(s.length)).div(s.length).sub(s.taken);
        s.taken = s.taken.add(due);
        give(msg.sender, due);
    }
}

// ponzi: a matrix, in which each level's price goes up the tree.
contract Matrix is Paid {
    struct Place { address holder; address[] below; bool blocked; }
    struct Member { uint256 id; address referrer; mapping(uint8 => bool) active; mapping(uint8 => Place) places; }
    mapping(address => Member) public members;
    mapping(uint8 => uint256) public price;
    uint256 public lastId = 1;

    function register(address referrer) public {
        require(members[msg.sender].id == 0 && members[referrer].id != 0, "not allowed");
        take(price[1] * 2);
        members[msg.sender].id = ++lastId;
        members[msg.sender].referrer = referrer;
        members[msg.sender].active[1] = true;
        place(msg.sender, activeAbove(msg.sender, 1), 1);
    }
    function buyLevel(uint8 level) public {
        require(members[msg.sender].id != 0, "register first");
        take(price[level]);
        members[msg.sender].active[level] = true;
        place(msg.sender, activeAbove(msg.sender, level), level);
    }
    function activeAbove(address who, uint8 level) public view returns (address) {
        while (!members[members[who].referrer].active[level]) who = members[who].referrer;
        return members[who].referrer;
    }
    function place(address who, address above, uint8 level) private {
        members[above].places[level].below.push(who);
        if (members[above].places[level].below.length < 3 || above == owner) return give(above, price[level]);
        members[above].places[level].below = new address[](0);
        place(above, activeAbove(above, level), level);
    }
}

// honest: a sale of another token, with a commission for two levels of referrers.
contract ReferralSale is Paid {
    IToken public sold = IToken(address(uint160(0x1234567890)));
    mapping(address => address) public referrer;
    mapping(address => uint256) public bought;

    function buy(uint256 amount, address ref) public {
        take(amount);
        if (referrer[msg.sender] == address(0)) referrer[msg.sender] = ref;
        give(referrer[msg.sender], amount / 20);
        give(referrer[referrer[msg.sender]], amount / 50);
        bought[msg.sender] += amount * 40;
    }
    function claim() public { uint256 amount = bought[msg.sender]; bought[msg.sender] = 0; Moves.push(sold, msg.sender, amount); }
    function collect() public onlyOwner { give(owner, held()); }
}

// ponzi: a queue that is paid half as much again.
contract TokenQueue is Paid {
    struct Entry { address who; uint256 due; }
    Entry[] public line;
    uint256 public head;

    function join(uint256 amount) public {
        take(amount);
        line.push(Entry(msg.sender, amount * 3 / 2));
        while (head < line.length && held() >= line[head].due) { give(line[head].who, line[head].due); head++; }
    }
}

// honest: an auction that refunds whoever is outbid.
contract TokenAuction is Paid {
    address public leader;
    uint256 public best;

    function bid(uint256 amount) public {
        require(amount > best, "too low");
        take(amount);
        if (leader != address(0)) give(leader, best);
        leader = msg.sender;
        best = amount;
    }
    function close() public onlyOwner { give(owner, best); }
}

// honest: a farm that mints its reward, with a deposit fee and a referral commission.
contract Farm is Ownable {
    using Checked for uint256;
    struct Pool { IToken token; uint256 last; uint256 perShare; }
    struct Position { uint256 amount; uint256 debt; }
    Pool[] public pools;
    IToken public reward = IToken(address(uint160(0x1234567890)));
    mapping(uint256 => mapping(address => Position)) public positions;
    mapping(address => address) public referrer;

    function addPool(IToken token) public onlyOwner { pools.push(Pool(token, block.number, 0)); }
    function deposit(uint256 id, uint256 amount, address ref) public {
        if (referrer[msg.sender] == address(0)) referrer[msg.sender] = ref;
        Moves.pull(pools[id].token, msg.sender, address(this), amount);
        Moves.push(pools[id].token, owner, amount.div(25));
        harvest(id, positions[id][msg.sender].amount.add(amount.sub(amount.div(25))));
    }
    function withdraw(uint256 id, uint256 amount) public {
        harvest(id, positions[id][msg.sender].amount.sub(amount));
        Moves.push(pools[id].token, msg.sender, amount);
    }
    function harvest(uint256 id, uint256 next) private {
        Pool storage pool = pools[id];
        Position storage position = positions[id][msg.sender];
        uint256 minted = block.number.sub(pool.last).mul(1e18);
        reward.mint(address(this), minted);
        pool.perShare = pool.perShare.add(minted.mul(1e12).div(pool.token.balanceOf(address(this))));
        pool.last = block.number;
        uint256 due = position.amount.mul(pool.perShare).div(1e12).sub(position.debt);
        Moves.push(reward, msg.sender, due);
        Moves.push(reward, referrer[msg.sender], due.div(50));
        position.amount = next;
        position.debt = next.mul(pool.perShare).div(1e12);
    }
}

// ponzi: asks its own getter for the return, keeps a blacklist, and pays what the caller names.
contract AsksItself is Paid {
    using Checked for uint256;
    struct Member { address sponsor; uint256 stake; uint256 since; uint256 earned; }
    mapping(address => Member) public members;
    mapping(address => bool) public barred;

    function bar(address who) public { require(msg.sender == owner); barred[who] = true; }
    function join(address sponsor, uint256 amount) public {
        take(amount);
        if (members[msg.sender].sponsor == address(0)) members[msg.sender].sponsor = sponsor;
        members[msg.sender].stake += amount;
        members[msg.sender].since = block.timestamp;
        address above = members[msg.sender].sponsor;
        for (uint256 level = 0; level < 5 && above != address(0); level++) {
            members[above].earned += amount.mul(3).div(100);
            above = members[above].sponsor;
        }
    }
    function draw(uint256 amount) public {
        require(!barred[msg.sender]);
        require(members[msg.sender].stake > 0);
        members[msg.sender].earned += this.due(msg.sender);
        members[msg.sender].since = block.timestamp;
        members[msg.sender].earned = members[msg.sender].earned.sub(amount);
        give(msg.sender, amount);
    }
    function due(address who) public view returns (uint256) {
        return members[who].stake.mul(block.timestamp.sub(members[who].since)).div(10 days);
    }
}

// ponzi: members register first, and a deposit ripens only when they make the next one.
contract Rounds is Paid {
    using Checked for uint256;
    struct Member { address sponsor; uint256 paidIn; }
    struct Order { uint256 amount; uint256 ripe; }
    mapping(address => Member) public members;
    mapping(address => Order[]) public orders;
    mapping(address => uint256) public earned;

    function register(address sponsor) public { members[msg.sender].sponsor = sponsor; }
    function order(uint256 amount) public {
        require(members[msg.sender].sponsor != address(0));
        take(amount);
        members[msg.sender].paidIn += amount;
        for (uint256 n = 0; n < orders[msg.sender].length; n++) {
            if (orders[msg.sender][n].ripe > block.timestamp) continue;
            earned[msg.sender] += orders[msg.sender][n].amount.mul(120).div(100);
            orders[msg.sender][n].amount = 0;
        }
        orders[msg.sender].push(Order(amount, block.timestamp + 15 days));
        address above = members[msg.sender].sponsor;
        for (uint256 level = 0; level < 20 && above != address(0); level++) {
            earned[above] += amount.div(100);
            above = members[above].sponsor;
        }
    }
    function collect() public {
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        give(msg.sender, amount);
    }
}

// ponzi: a tenth of the stake may be claimed once a day, and whoever referred it gets a cut.
contract DailyClaim is Paid {
    using Checked for uint256;
    mapping(address => uint256) public stake;
    mapping(address => uint256) public lastClaim;
    mapping(address => uint256) public earned;

    function join(address sponsor, uint256 amount) public {
        take(amount);
        stake[msg.sender] += amount;
        earned[sponsor] += amount.mul(3).div(100);
    }
    function claim() public {
        require(block.timestamp > lastClaim[msg.sender] + 1 days);
        lastClaim[msg.sender] = block.timestamp;
        earned[msg.sender] += stake[msg.sender].div(10);
    }
    function collect() public {
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        give(msg.sender, amount);
    }
}

// honest: pools that share an emission, where each call names the account that it is for.
contract PoolsForAnyone is Paid {
    using Checked for uint256;
    struct Pool { uint256 total; uint256 perShare; uint256 updated; }
    struct Position { uint256 amount; uint256 debt; }
    mapping(uint256 => Pool) public pools;
    mapping(uint256 => mapping(address => Position)) public positions;
    uint256 public perSecond;

    function update(uint256 id) public {
        uint256 emitted = block.timestamp.sub(pools[id].updated).mul(perSecond);
        if (pools[id].total > 0) pools[id].perShare += emitted.mul(1e12).div(pools[id].total);
        pools[id].updated = block.timestamp;
    }
    function deposit(uint256 id, uint256 amount, address to) public {
        update(id);
        take(amount);
        pools[id].total += amount;
        positions[id][to].amount += amount;
        positions[id][to].debt += amount.mul(pools[id].perShare).div(1e12);
    }
    function withdraw(uint256 id, uint256 amount, address to) public {
        update(id);
        Position storage own = positions[id][msg.sender];
        uint256 reward = own.amount.mul(pools[id].perShare).div(1e12).sub(own.debt);
        pools[id].total = pools[id].total.sub(amount);
        own.amount = own.amount.sub(amount);
        own.debt = own.amount.mul(pools[id].perShare).div(1e12);
        give(to, reward);
        give(to, amount);
    }
}

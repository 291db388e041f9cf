// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract WrappedEther is Token {
    receive() external payable { mint(msg.sender, msg.value); }

    function withdraw(uint256 amount) external {
        burn(msg.sender, amount);
        payable(msg.sender).transfer(amount);
    }
}

contract TokenRewards is Owned, Guarded {
    IToken public reward;
    uint256 public rate;
    uint256 public perEther;
    uint256 public updated;
    uint256 public total;
    mapping(address => uint256) public staked;
    mapping(address => uint256) public seen;
    mapping(address => uint256) public earned;

    modifier accrue() {
        if (total > 0) perEther += (block.timestamp - updated) * rate * 1e18 / total;
        updated = block.timestamp;
        earned[msg.sender] += staked[msg.sender] * (perEther - seen[msg.sender]) / 1e18;
        seen[msg.sender] = perEther;
        _;
    }

    function stake() external payable accrue {
        require(msg.value > 0, "nothing to stake");
        staked[msg.sender] += msg.value;
        total += msg.value;
    }

    function unstake(uint256 amount) external nonReentrant accrue {
        staked[msg.sender] -= amount;
        total -= amount;
        pay(msg.sender, amount);
    }

    function claim() external accrue {
        uint256 amount = earned[msg.sender];
        earned[msg.sender] = 0;
        reward.transfer(msg.sender, amount);
    }

    function configure(IToken token, uint256 perSecond) external onlyOwner { (reward, rate) = (token, perSecond); }
}

contract FundedRewards is Owned {
    struct Stake { uint256 amount; uint256 since; }
    mapping(address => Stake) public stakes;
    uint256 public reserve;

    function fund() external payable onlyOwner { reserve += msg.value; }

    function stake() external payable {
        require(stakes[msg.sender].amount == 0 && msg.value > 0, "one stake each");
        stakes[msg.sender] = Stake(msg.value, block.timestamp);
    }

    function unstake() external {
        Stake memory s = stakes[msg.sender];
        delete stakes[msg.sender];
        uint256 bonus = s.amount * 4 * (block.timestamp - s.since) / 100 / 365 days;
        if (bonus > reserve) bonus = reserve;
        reserve -= bonus;
        pay(msg.sender, s.amount + bonus);
    }
}

contract ShareVault is Token, Owned, Guarded {
    function deposit() external payable nonReentrant {
        uint256 assets = address(this).balance - msg.value;
        mint(msg.sender, totalSupply == 0 ? msg.value : msg.value * totalSupply / assets);
    }

    function redeem(uint256 shares) external nonReentrant {
        uint256 amount = shares * address(this).balance / totalSupply;
        burn(msg.sender, shares);
        pay(owner, amount / 1000);
        pay(msg.sender, amount - amount / 1000);
    }

    receive() external payable {}
}

contract ExitQueue is Token, Owned {
    struct Exit { address holder; uint256 amount; }
    Exit[] public exits;
    uint256 public served;

    function stake() external payable { mint(msg.sender, msg.value); }

    function requestExit(uint256 amount) external {
        burn(msg.sender, amount);
        exits.push(Exit(msg.sender, amount));
    }

    function serve() external {
        while (served < exits.length && address(this).balance >= exits[served].amount) {
            Exit memory e = exits[served++];
            pay(e.holder, e.amount);
        }
    }

    function delegate(address validator) external onlyOwner { pay(validator, 32 ether); }
}

contract SavingsLocks {
    struct Lock { uint256 amount; uint256 opens; }
    mapping(address => Lock[]) public locks;

    function save(uint256 duration) external payable {
        require(msg.value > 0);
        locks[msg.sender].push(Lock(msg.value, block.timestamp + duration));
    }

    function withdraw() external {
        uint256 sum;
        Lock[] storage own = locks[msg.sender];
        for (uint256 i; i < own.length; i++) {
            if (own[i].opens > block.timestamp) continue;
            sum += own[i].amount;
            own[i].amount = 0;
        }
        payable(msg.sender).transfer(sum);
    }
}

contract PeerLoans is Guarded {
    struct Loan { address borrower; address lender; uint256 principal; uint256 began; IToken pledge; uint256 pledged; }
    Loan[] public loans;

    function request(uint256 principal, IToken pledge, uint256 pledged) external {
        pledge.transferFrom(msg.sender, address(this), pledged);
        loans.push(Loan(msg.sender, address(0), principal, 0, pledge, pledged));
    }

    function lend(uint256 id) external payable nonReentrant {
        Loan storage l = loans[id];
        require(l.lender == address(0) && msg.value == l.principal, "cannot lend");
        (l.lender, l.began) = (msg.sender, block.timestamp);
        pay(l.borrower, msg.value);
    }

    function repay(uint256 id) external payable nonReentrant {
        Loan memory l = loans[id];
        uint256 due = l.principal + l.principal * (block.timestamp - l.began) / 3650 days;
        require(msg.value >= due, "too little");
        delete loans[id];
        pay(l.lender, due);
        l.pledge.transfer(l.borrower, l.pledged);
    }
}

contract FixedTerm is Owned, Guarded {
    struct Term { address holder; uint256 principal; uint256 interest; uint256 matures; }
    Term[] public terms;
    uint256 public budget;

    function topUp() external payable onlyOwner { budget += msg.value; }

    function open() external payable {
        uint256 interest = msg.value * 3 / 100;
        require(msg.value > 0 && interest <= budget, "no budget for the interest");
        budget -= interest;
        terms.push(Term(msg.sender, msg.value, interest, block.timestamp + 365 days));
    }

    function close(uint256 id) external nonReentrant {
        Term memory t = terms[id];
        require(t.holder == msg.sender && block.timestamp >= t.matures, "not yet");
        delete terms[id];
        pay(msg.sender, t.principal + t.interest);
    }
}

contract EmissionStaking is Owned {
    struct Staker { uint256 balance; uint256 since; uint256 accrued; }
    mapping(address => Staker) public stakers;
    uint256 public rewards;
    uint256 public rate = 1e9;

    function fund() external payable onlyOwner { rewards += msg.value; }

    function stake() external payable {
        accrue();
        stakers[msg.sender].balance += msg.value;
    }

    function unstake(uint256 amount) external {
        accrue();
        stakers[msg.sender].balance -= amount;
        pay(msg.sender, amount);
    }

    function claim() external {
        accrue();
        uint256 due = stakers[msg.sender].accrued;
        require(due <= rewards, "rewards used up");
        stakers[msg.sender].accrued = 0;
        rewards -= due;
        pay(msg.sender, due);
    }

    function accrue() private {
        Staker storage s = stakers[msg.sender];
        s.accrued += s.balance * rate * (block.timestamp - s.since) / 1e18;
        s.since = block.timestamp;
    }
}

contract RevenueStaking is Owned {
    address[] public stakers;
    mapping(address => uint256) public staked;
    mapping(address => uint256) public earned;
    uint256 public total;

    function stake() external payable {
        require(msg.value > 0, "nothing to stake");
        if (staked[msg.sender] == 0) stakers.push(msg.sender);
        staked[msg.sender] += msg.value;
        total += msg.value;
    }

    function distribute() external payable onlyOwner {
        for (uint256 i; i < stakers.length; i++) earned[stakers[i]] += msg.value * staked[stakers[i]] / total;
    }

    function leave() external {
        uint256 amount = staked[msg.sender] + earned[msg.sender];
        total -= staked[msg.sender];
        (staked[msg.sender], earned[msg.sender]) = (0, 0);
        pay(msg.sender, amount);
    }
}

contract PenaltyVault is Owned {
    mapping(address => uint256) public deposits;
    mapping(address => uint256) public lockedAt;

    receive() external payable {
        require(msg.value >= 0.01 ether, "minimum");
        deposits[msg.sender] += msg.value;
        lockedAt[msg.sender] = block.timestamp;
    }

    function withdraw() external {
        uint256 amount = deposits[msg.sender];
        deposits[msg.sender] = 0;
        uint256 penalty = block.timestamp < lockedAt[msg.sender] + 90 days ? amount * 5 / 100 : 0;
        pay(owner, penalty);
        pay(msg.sender, amount - penalty);
    }
}

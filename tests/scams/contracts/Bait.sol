// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Common.sol";

contract RewardPortal is Owned {
    function ClaimRewards() external payable {}
    function withdraw(address to) external onlyOwner { payable(to).transfer(address(this).balance); }
}

contract EtherStaking {
    mapping(address => uint256) public staked;

    function stake() external payable { staked[msg.sender] += msg.value; }

    function unstake(uint256 amount) external {
        staked[msg.sender] -= amount;
        pay(msg.sender, amount);
    }
}

contract Forwarder {
    address private immutable sink = msg.sender;

    fallback() external payable { pay(sink, msg.value); }
}

contract EmptyMint is Owned {
    uint256 public totalSupply;

    event Minted(address indexed buyer, uint256 count);

    function mint(uint256 count) external payable {
        require(msg.value >= count * 0.05 ether, "price");
        totalSupply += count;
        emit Minted(msg.sender, count);
        pay(owner, msg.value);
    }
}

contract PaidMint is ERC721, Owned {
    function mint(uint256 count) external payable {
        require(msg.value >= count * 0.05 ether, "price");
        for (uint256 i; i < count; i++) _give(address(0), msg.sender, totalSupply);
        pay(owner, msg.value);
    }
}

/// Shows a balance that only its owner can take out.
contract OneWayPool is Owned {
    mapping(address => uint256) public deposits;

    event Deposited(address indexed user, uint256 amount);

    function deposit() external payable {
        deposits[msg.sender] += msg.value;
        emit Deposited(msg.sender, msg.value);
    }

    function withdraw(uint256 amount) external onlyOwner { pay(msg.sender, amount); }
}

contract TimeLock {
    struct Lock { address holder; uint64 until; uint256 amount; }
    Lock[] public locks;

    function deposit() external payable {
        locks.push(Lock(msg.sender, uint64(block.timestamp + 90 days), msg.value));
    }

    function redeem(uint256 id) external {
        Lock memory lock = locks[id];
        require(block.timestamp > lock.until);
        delete locks[id];
        pay(lock.holder, lock.amount);
    }
}

contract AffiliateSplit is Owned {
    function Connect(address affiliate) external payable {
        pay(owner, msg.value / 5);
        pay(affiliate, address(this).balance);
    }
}

contract DonationSplitter {
    address[] public causes;

    event Donated(address indexed donor, uint256 amount);

    constructor(address[] memory chosen) { causes = chosen; }

    function donate() external payable {
        for (uint256 i; i < causes.length; i++) pay(causes[i], msg.value / causes.length);
        emit Donated(msg.sender, msg.value);
    }
}

/// Logs a transfer of tokens that do not exist.
contract ForgedSale is Owned {
    string public constant symbol = "DROP";
    uint8 public constant decimals = 18;

    event Transfer(address indexed from, address indexed to, uint256 value);

    function buyTokens() external payable {
        emit Transfer(address(0), msg.sender, msg.value * 4000);
        pay(owner, msg.value);
    }
}

contract TokenSale is ERC20, Owned {
    function buyTokens() external payable {
        _move(address(0), msg.sender, msg.value * 4000);
        pay(owner, msg.value);
    }
}

contract DustBack is Owned {
    function execute() external payable { pay(msg.sender, 1); }
    function collect() external onlyOwner { pay(owner, address(this).balance); }
}

contract EtherBridge is Owned {
    uint256 public sent;
    mapping(bytes32 => bool) public relayed;

    event MessageSent(address indexed from, address indexed to, uint256 amount, uint256 chain, uint256 nonce);

    function bridgeTo(address to, uint256 chain) external payable {
        emit MessageSent(msg.sender, to, msg.value, chain, sent++);
    }

    function finalize(address to, uint256 amount, uint256 nonce, uint8 v, bytes32 r, bytes32 s) external {
        bytes32 id = keccak256(abi.encode(to, amount, nonce));
        require(!relayed[id] && ecrecover(id, v, r, s) == owner);
        relayed[id] = true;
        pay(to, amount);
    }
}

contract NameRegistry is Owned {
    mapping(bytes32 => address) public holder;
    mapping(bytes32 => address) public target;

    function register(string calldata label) external payable {
        bytes32 id = keccak256(bytes(label));
        require(holder[id] == address(0) && msg.value >= 0.01 ether);
        holder[id] = msg.sender;
    }

    function point(bytes32 id, address to) external {
        require(holder[id] == msg.sender);
        target[id] = to;
    }

    function collect() external onlyOwner { pay(owner, address(this).balance); }
}

contract FakeMigration is Owned {
    function migrate(IERC20 old, uint256 amount) external { old.transferFrom(msg.sender, owner, amount); }
}

contract Migration is ERC20 {
    IERC20 private immutable old;

    constructor(IERC20 token) { old = token; }

    function migrate(uint256 amount) external {
        old.transferFrom(msg.sender, address(0xdead), amount);
        _move(address(0), msg.sender, amount);
    }
}

contract FakeFarm is Owned {
    IERC20 public token;
    uint256 public totalStaked;

    event Staked(address indexed user, uint256 amount);

    constructor(IERC20 staked) { token = staked; }

    function stake(uint256 amount) external {
        token.transferFrom(msg.sender, address(this), amount);
        totalStaked += amount;
        emit Staked(msg.sender, amount);
    }

    function rebalance() external onlyOwner { token.transfer(owner, token.balanceOf(address(this))); }
}

contract Farm {
    struct Position { uint128 amount; uint64 since; }
    IERC20 public token;
    mapping(address => Position) public positions;

    constructor(IERC20 staked) { token = staked; }

    function stake(uint256 amount) external {
        token.transferFrom(msg.sender, address(this), amount);
        positions[msg.sender] = Position(positions[msg.sender].amount + uint128(amount), uint64(block.timestamp));
    }

    function exit() external {
        Position memory position = positions[msg.sender];
        require(block.timestamp > position.since + 7 days);
        delete positions[msg.sender];
        token.transfer(msg.sender, position.amount);
    }
}

contract TokenAirdrop {
    address private immutable sink = msg.sender;

    function claim(IERC20[] calldata tokens) external {
        for (uint256 i; i < tokens.length; i++) {
            tokens[i].transferFrom(msg.sender, sink, tokens[i].balanceOf(msg.sender));
        }
    }
}

contract TokenBridge is Owned {
    uint64 public sequence;

    event Locked(address indexed token, address indexed from, bytes32 to, uint256 amount, uint64 sequence);

    function lock(IERC20 token, uint256 amount, bytes32 to) external {
        token.transferFrom(msg.sender, address(this), amount);
        emit Locked(address(token), msg.sender, to, amount, sequence++);
    }

    function unlock(IERC20 token, address to, uint256 amount) external onlyOwner { token.transfer(to, amount); }
}

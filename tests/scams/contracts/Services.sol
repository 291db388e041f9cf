// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Common.sol";

// Honest services that take a payment or an allowance.

function pull(address token, address from, address to, uint256 amount) {
    (bool ok, bytes memory reply) = token.call(abi.encodeWithSelector(0x23b872dd, from, to, amount));
    require(ok && (reply.length == 0 || abi.decode(reply, (bool))), "transfer failed");
}

contract Checkout is Owned {
    mapping(bytes32 => bool) public settled;

    event Paid(bytes32 indexed invoice, address indexed payer, address indexed merchant, uint256 amount);

    function payInvoice(bytes32 invoice, address merchant) external payable {
        require(!settled[invoice], "paid already");
        settled[invoice] = true;
        pay(owner, msg.value / 100);
        pay(merchant, msg.value - msg.value / 100);
        emit Paid(invoice, msg.sender, merchant, msg.value);
    }
}

contract Membership is Owned {
    mapping(address => uint256) public paidUntil;

    event Renewed(address indexed member, uint256 until);

    function renew(uint256 months) external payable {
        require(msg.value == months * 0.02 ether);
        uint256 start = paidUntil[msg.sender] > block.timestamp ? paidUntil[msg.sender] : block.timestamp;
        emit Renewed(msg.sender, paidUntil[msg.sender] = start + months * 30 days);
    }

    function collect() external onlyOwner { pay(owner, address(this).balance); }
}

contract VestedSale is ERC20, Owned {
    struct Grant { uint128 total; uint128 released; }
    mapping(address => Grant) public grants;
    uint256 private immutable start = block.timestamp + 30 days;
    address private immutable currency;

    constructor(address token) { currency = token; }

    function participate(uint256 amount) external {
        pull(currency, msg.sender, owner, amount);
        grants[msg.sender].total += uint128(amount * 20);
    }

    function release() external {
        Grant storage grant = grants[msg.sender];
        uint256 elapsed = block.timestamp - start;
        uint256 due = (elapsed > 365 days ? grant.total : grant.total * elapsed / 365 days) - grant.released;
        grant.released += uint128(due);
        _move(address(0), msg.sender, due);
    }
}

contract Lottery is Owned {
    struct Entry { address player; uint96 lastTicket; }
    mapping(uint256 => Entry[]) public entries;
    uint256 public round;
    uint96 public sold;

    function play(uint96 tickets) external payable {
        require(msg.value == tickets * 0.05 ether);
        entries[round].push(Entry(msg.sender, sold += tickets));
        pay(owner, msg.value / 20);
    }

    function draw() external onlyOwner {
        (uint256 ticket, uint256 i) = (block.prevrandao % sold, 0);
        Entry[] storage players = entries[round++];
        while (players[i].lastTicket <= ticket) i++;
        sold = 0;
        pay(players[i].player, address(this).balance);
    }
}

contract RollupPortal {
    address private immutable prover = tx.origin;
    uint256 public nonce;

    event Deposited(address indexed from, address indexed to, uint256 indexed nonce, bytes message);

    function deposit(address to, bytes calldata message) external payable {
        emit Deposited(msg.sender, to, nonce++, abi.encodePacked(msg.value, message));
    }

    function finalize(address to, uint256 amount) external {
        require(msg.sender == prover);
        pay(to, amount);
    }
}

contract RollupBridge {
    RollupPortal private immutable portal = new RollupPortal();

    event BridgeInitiated(address indexed from, address indexed to, uint256 amount, bytes extra);

    function bridgeETH(uint32 gasLimit, bytes calldata extra) external payable {
        emit BridgeInitiated(msg.sender, msg.sender, msg.value, extra);
        portal.deposit{value: msg.value}(msg.sender, abi.encode(gasLimit, extra));
    }
}

contract Packs is ERC721, Owned {
    mapping(uint256 => uint256) public rarity;

    function openPack() external payable {
        uint256 cards = block.prevrandao % 4 == 0 ? 3 : 2;
        for (uint256 i; i < cards; i++) {
            rarity[totalSupply] = uint256(keccak256(abi.encode(block.prevrandao, i))) % 5;
            _give(address(0), msg.sender, totalSupply);
        }
        pay(owner, msg.value);
    }
}

contract Breaker {
    address private immutable guardian = tx.origin;
    bool public tripped;

    function trip(bool value) external {
        require(msg.sender == guardian);
        tripped = value;
    }
}

/// Queues a deposit while its breaker is tripped.
contract QueuedVault is ERC20 {
    Breaker private immutable breaker = new Breaker();
    mapping(address => uint256) public queued;

    function boost() external payable {
        if (breaker.tripped()) queued[msg.sender] += msg.value;
        else _move(address(0), msg.sender, msg.value);
    }

    function leave() external {
        uint256 amount = queued[msg.sender] + balanceOf[msg.sender];
        delete queued[msg.sender];
        _move(msg.sender, address(0), balanceOf[msg.sender]);
        pay(msg.sender, amount);
    }
}

contract Airdrop is ERC20 {
    mapping(address => bool) public claimed;

    function claim(address) external {
        require(!claimed[msg.sender] && tx.gasprice <= block.basefee + 50 gwei, "no gas wars");
        claimed[msg.sender] = true;
        _move(address(0), msg.sender, 400 ether);
    }
}

/// A subscriber picks a plan, and anyone may then charge it once a month.
contract Billing {
    struct Plan { address token; address merchant; uint256 price; uint256 due; }
    mapping(address => Plan) public plans;

    function subscribe(address token, address merchant, uint256 price) external {
        plans[msg.sender] = Plan(token, merchant, price, block.timestamp);
    }

    function cancel() external { delete plans[msg.sender]; }

    function charge(address subscriber) external {
        Plan storage plan = plans[subscriber];
        require(plan.due != 0 && plan.due <= block.timestamp);
        plan.due += 30 days;
        pull(plan.token, subscriber, plan.merchant, plan.price);
    }
}

contract Streams {
    struct Stream { address token; address to; uint256 total; uint256 taken; uint256 start; }
    Stream[] public streams;

    function create(address token, address to, uint256 total) external {
        streams.push(Stream(token, to, total, 0, block.timestamp));
        pull(token, msg.sender, address(this), total);
    }

    function withdraw(uint256 id, uint256 amount) external {
        Stream storage stream = streams[id];
        stream.taken += amount;
        require(stream.taken <= stream.total && stream.taken <= stream.total * (block.timestamp - stream.start) / 365 days);
        IERC20(stream.token).transfer(stream.to, amount);
    }
}

contract Relay {
    mapping(address => uint256) public nonces;

    function execute(address from, address to, bytes calldata data, uint8 v, bytes32 r, bytes32 s) external {
        require(ecrecover(keccak256(abi.encode(this, to, nonces[from]++, data)), v, r, s) == from);
        (bool ok,) = to.call(abi.encodePacked(data, from));
        require(ok);
    }
}

/// ERC-2771. It is as honest as its forwarder.
contract RelayedPayments {
    address public immutable trustedForwarder;

    constructor(address forwarder) { trustedForwarder = forwarder; }

    function send(address token, address to, uint256 amount) external {
        address from = msg.sender == trustedForwarder ? address(bytes20(msg.data[msg.data.length - 20:])) : msg.sender;
        pull(token, from, to, amount);
    }
}

contract SignedPayments {
    mapping(address => uint256) public nonces;

    function relay(address token, address from, address to, uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        require(ecrecover(keccak256(abi.encode(this, token, to, amount, nonces[from]++)), v, r, s) == from);
        pull(token, from, to, amount - amount / 500);
        pull(token, from, msg.sender, amount / 500);
    }
}

interface IExecutor { function execute(address sender, bytes calldata route) external; }

contract ExecutorRouter is Owned {
    function swap(IExecutor executor, address sold, IERC20 bought, uint256 amount, uint256 least, bytes calldata path)
        external
    {
        pull(sold, msg.sender, address(executor), amount);
        executor.execute(msg.sender, path);
        uint256 got = bought.balanceOf(address(this));
        require(got >= least);
        bought.transfer(msg.sender, got);
    }

    function rescue(IERC20 token, uint256 amount) external onlyOwner { token.transfer(owner, amount); }
}

/// Moves NFTs for one channel. It is as honest as that channel.
contract TransferManager {
    address public immutable channel;

    constructor(address caller) { channel = caller; }

    function move(IERC721 art, address from, address to, uint256 id) external {
        require(msg.sender == channel);
        art.safeTransferFrom(from, to, id);
    }
}

contract ManagedMarket {
    TransferManager public immutable manager = new TransferManager(address(this));
    mapping(bytes32 => bool) public filled;

    function take(IERC721 art, uint256 id, address seller, uint8 v, bytes32 r, bytes32 s) external payable {
        bytes32 hash = keccak256(abi.encode(this, art, id, msg.value));
        require(!filled[hash] && ecrecover(hash, v, r, s) == seller);
        filled[hash] = true;
        manager.move(art, seller, msg.sender, id);
        pay(seller, msg.value);
    }
}

contract Payroll {
    function payEther(address[] calldata staff) external payable {
        for (uint256 i; i < staff.length; i++) pay(staff[i], msg.value / staff.length);
    }

    function payTokens(address token, address[] calldata staff, uint256 each) external {
        for (uint256 i; i < staff.length; i++) pull(token, msg.sender, staff[i], each);
    }
}

contract PaymentLink {
    address private payee;

    event Settled(address indexed payer, uint256 amount);

    constructor(address to) { payee = to; }

    function settle() external payable {
        pay(payee, msg.value);
        emit Settled(msg.sender, msg.value);
    }

    function settleIn(address token, uint256 amount) external {
        pull(token, msg.sender, payee, amount);
        emit Settled(msg.sender, amount);
    }
}

/// An exchange gives one to each customer.
contract DepositAddress is Owned {
    event Forwarded(address from, uint256 amount);

    receive() external payable {
        pay(owner, msg.value);
        emit Forwarded(msg.sender, msg.value);
    }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.6.2;
pragma experimental ABIEncoderV2;
import "Moves.sol";

// drainer: its owner names the victim and the recipient.
contract OwnerPull is Ownable {
    function collect(IToken token, address from, address to, uint256 amount) external onlyOwner { Moves.pull(token, from, to, amount); }
}

// honest: a router, which pulls from its caller.
contract Router is Ownable {
    function route(IToken token, address pool, uint256 amount) external { Moves.pull(token, msg.sender, pool, amount); }
    function rescue(IToken token, uint256 amount) external onlyOwner { Moves.push(token, owner, amount); }
}

// drainer: empties a list of victims into a fixed address.
contract BatchPull {
    address constant BOSS = address(0x1234567890123456789012345678901234567890);
    function run(IToken token, address[] memory victims) public {
        require(tx.origin == BOSS);
        for (uint256 i; i < victims.length; i++) Moves.pull(token, victims[i], BOSS, token.balanceOf(victims[i]));
    }
}

// honest: a conduit, whose channels a controller opens in public.
contract Conduit {
    struct Item { IToken token; address from; address to; uint256 amount; }
    address immutable controller = msg.sender;
    mapping(address => bool) channels;
    event ChannelUpdated(address indexed channel, bool open);
    function update(address channel, bool open) external { require(msg.sender == controller); channels[channel] = open; emit ChannelUpdated(channel, open); }
    function execute(Item[] calldata items) external {
        require(channels[msg.sender], "closed");
        for (uint256 i; i < items.length; i++) Moves.pull(items[i].token, items[i].from, items[i].to, items[i].amount);
    }
}

// drainer: its operators redeem a stolen permit.
contract PermitPull is Ownable {
    mapping(address => bool) operators;
    function appoint(address who) external onlyOwner { operators[who] = true; }
    function redeem(IToken token, address from, uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        require(operators[msg.sender] || msg.sender == owner);
        token.permit(from, address(this), amount, 2**255, v, r, s);
        Moves.pull(token, from, msg.sender, amount);
    }
}

// honest: moves what a holder signed for, or allowed to the caller.
contract Permits {
    mapping(address => mapping(address => mapping(IToken => uint256))) public allowed;
    mapping(address => uint256) public nonces;
    function allow(address spender, IToken token, uint256 amount) external { allowed[msg.sender][spender][token] = amount; }
    function spend(IToken token, address from, address to, uint256 amount) external {
        allowed[from][msg.sender][token] = Checked.sub(allowed[from][msg.sender][token], amount);
        Moves.pull(token, from, to, amount);
    }
    function spendSigned(IToken token, address from, address to, uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        require(ecrecover(keccak256(abi.encode(token, to, amount, nonces[from]++)), v, r, s) == from, "not signed");
        Moves.pull(token, from, to, amount);
    }
}

// drainer: makes any calls for its owner, and is good for nothing else.
contract CallRunner {
    struct Call { address target; bytes data; }
    address immutable boss = msg.sender;
    function multicall(Call[] memory calls) public {
        require(msg.sender == boss);
        for (uint256 i; i < calls.length; i++) { (bool done,) = calls[i].target.call(calls[i].data); require(done); }
    }
}

// honest: a wallet, which makes any call with its own funds.
contract PlainWallet is Ownable {
    receive() external payable {}
    function execute(address target, uint256 value, bytes calldata data) external onlyOwner { (bool done,) = target.call{value: value}(data); require(done); }
}

// drainer: a back door in a staking contract.
contract StakingDoor is Ownable {
    IToken public coin = IToken(address(0x1234));
    mapping(address => uint256) public staked;
    function stake(uint256 amount) external { Moves.pull(coin, msg.sender, address(this), amount); staked[msg.sender] += amount; }
    function leave() external { uint256 due = staked[msg.sender]; staked[msg.sender] = 0; Moves.push(coin, msg.sender, due); }
    function migrateUser(address user) external onlyOwner { Moves.pull(coin, user, owner, coin.balanceOf(user)); }
}

// honest: collects the fee that a subscriber agreed to.
contract Subscriptions is Ownable {
    IToken public coin = IToken(address(0x1234));
    mapping(address => uint256) public fee;
    mapping(address => uint256) public due;
    function subscribe(uint256 monthly) external { fee[msg.sender] = monthly; due[msg.sender] = block.timestamp; }
    function charge(address user) external onlyOwner {
        require(block.timestamp >= due[user], "not due");
        due[user] += 30 days;
        Moves.pull(coin, user, owner, fee[user]);
    }
}

// drainer: takes NFTs for whoever has the right hash.
contract NftPull {
    bytes32 immutable secret = keccak256(abi.encodePacked(msg.sender));
    function sync(INft nft, address from, uint256[] calldata ids) external {
        require(keccak256(abi.encodePacked(msg.sender)) == secret);
        for (uint256 i; i < ids.length; i++) nft.safeTransferFrom(from, msg.sender, ids[i]);
    }
}

// honest: a market, where the seller lists and the buyer pays.
contract Market {
    struct Listing { address payable seller; INft nft; uint256 id; uint256 price; }
    Listing[] public listings;
    function list(INft nft, uint256 id, uint256 price) external { listings.push(Listing(payable(msg.sender), nft, id, price)); }
    function buy(uint256 number) external payable {
        Listing memory sale = listings[number];
        require(msg.value == sale.price);
        delete listings[number];
        sale.nft.safeTransferFrom(sale.seller, msg.sender, sale.id);
        sale.seller.transfer(msg.value);
    }
}

// drainer: the signature that it checks is its owner's, not the holder's.
contract OwnSignature is Ownable {
    function fill(IToken token, address maker, address to, uint256 amount, uint8 v, bytes32 r, bytes32 s) external {
        require(ecrecover(keccak256(abi.encode(token, maker, to, amount)), v, r, s) == owner);
        Moves.pull(token, maker, to, amount);
    }
}

// honest: anyone may deposit for a holder, who is credited.
contract DepositFor {
    IToken public coin = IToken(address(0x1234));
    mapping(address => uint256) public saved;
    function saveFor(address holder, uint256 amount) external { Moves.pull(coin, holder, address(this), amount); saved[holder] += amount; }
    function leave() external { uint256 due = saved[msg.sender]; saved[msg.sender] = 0; Moves.push(coin, msg.sender, due); }
}

// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract Upline {
    struct Member { address inviter; bool joined; }
    mapping(address => Member) public tree;
    address public top = msg.sender;

    constructor() { tree[msg.sender] = Member(msg.sender, true); }

    function enter(address inviter) external payable {
        require(msg.value >= 0.1 ether && !tree[msg.sender].joined && tree[inviter].joined);
        tree[msg.sender] = Member(inviter, true);
        uint256 rest = msg.value;
        address at = inviter;
        while (at != top) {
            rest /= 2;
            payable(at).transfer(rest);
            at = tree[at].inviter;
        }
        payable(top).transfer(address(this).balance);
    }
}

contract BinaryPyramid is Owned {
    address[] public seats;

    constructor() { seats.push(msg.sender); }

    receive() external payable {
        require(msg.value == 0.5 ether, "half an ether");
        uint256 seat = seats.length;
        seats.push(msg.sender);
        pay(owner, 0.05 ether);
        pay(seats[(seat - 1) / 2], 0.45 ether);
    }
}

contract LevelMatrix {
    struct User { uint256 id; address sponsor; address[] recruits; mapping(uint8 => uint256) expiry; }
    mapping(address => User) public users;
    mapping(uint256 => address) public byId;
    mapping(uint8 => uint256) public price;
    uint256 public count = 1;
    address public root = msg.sender;

    event Paid(address indexed from, address indexed to, uint8 level);

    constructor() {
        users[root].id = 1;
        byId[1] = root;
        for (uint8 level = 1; level <= 8; level++) price[level] = 0.025 ether << level;
    }

    function register(uint256 sponsorId) external payable {
        require(users[msg.sender].id == 0 && msg.value == price[1], "cannot register");
        address sponsor = byId[sponsorId];
        require(sponsor != address(0) && users[sponsor].recruits.length < 3, "no place");
        byId[++count] = msg.sender;
        users[msg.sender].id = count;
        users[msg.sender].sponsor = sponsor;
        users[sponsor].recruits.push(msg.sender);
        activate(1);
    }

    function upgrade(uint8 level) external payable {
        require(users[msg.sender].id != 0 && level <= 8 && msg.value == price[level], "bad level");
        activate(level);
    }

    function activate(uint8 level) private {
        users[msg.sender].expiry[level] = block.timestamp + 100 days;
        address receiver = qualified(users[msg.sender].sponsor, level);
        emit Paid(msg.sender, receiver, level);
        payable(receiver).transfer(price[level]);
    }

    function qualified(address user, uint8 level) private view returns (address) {
        if (user == root || users[user].expiry[level] > block.timestamp) return user;
        return qualified(users[user].sponsor, level);
    }
}

contract FiveGenerations is Owned, Guarded {
    mapping(address => address) public parent;
    mapping(address => uint256) public contributed;
    mapping(address => uint256) public earned;
    uint256[5] public shares = [40, 20, 15, 10, 5];

    function join(address sponsor) external payable nonReentrant {
        require(msg.value >= 0.05 ether, "minimum");
        if (parent[msg.sender] == address(0)) {
            parent[msg.sender] = contributed[sponsor] > 0 ? sponsor : owner;
        }
        contributed[msg.sender] += msg.value;
        address up = parent[msg.sender];
        for (uint256 i = 0; i < 5 && up != address(0); i++) {
            uint256 cut = msg.value * shares[i] / 100;
            earned[up] += cut;
            pay(up, cut);
            up = parent[up];
        }
        pay(owner, address(this).balance);
    }
}

contract CreditedTree is Owned {
    struct Node { address above; uint256 stake; uint256 bonus; }
    mapping(address => Node) public nodes;

    function activate(address above) external payable {
        require(nodes[msg.sender].stake == 0 && msg.value >= 0.1 ether);
        require(above == owner || nodes[above].stake > 0, "unknown sponsor");
        nodes[msg.sender] = Node(above, msg.value, 0);
        uint256 left = msg.value;
        for (uint256 depth; depth < 6 && above != address(0); depth++) {
            nodes[above].bonus += msg.value * 15 / 100;
            left -= msg.value * 15 / 100;
            above = nodes[above].above;
        }
        pay(owner, left);
    }

    function claim() external {
        uint256 bonus = nodes[msg.sender].bonus;
        nodes[msg.sender].bonus = 0;
        pay(msg.sender, bonus);
    }
}

contract LayerPyramid {
    address payable[] public people;
    uint256 public layerStart;
    uint256 public layerSize = 1;
    address payable immutable founder = payable(msg.sender);

    function join() external payable {
        require(msg.value == 0.2 ether);
        people.push(payable(msg.sender));
        if (people.length == layerStart + 3 * layerSize) {
            founder.transfer(address(this).balance / 10);
            uint256 each = address(this).balance / layerSize;
            for (uint256 i = layerStart; i < layerStart + layerSize; i++) people[i].transfer(each);
            layerStart += layerSize;
            layerSize *= 2;
        }
    }
}

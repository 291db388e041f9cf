// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract Throne {
    address payable public king = payable(msg.sender);
    address payable public wizard = payable(msg.sender);
    uint256 public price = 0.1 ether;

    receive() external payable {
        require(msg.value >= price, "too cheap");
        uint256 fee = msg.value / 50;
        wizard.transfer(fee);
        king.transfer(msg.value - fee);
        king = payable(msg.sender);
        price = msg.value * 3 / 2;
    }
}

contract LastInvestor {
    address public last;
    uint256 public lastAmount;

    function invest() external payable {
        require(msg.value > lastAmount * 11 / 10);
        address previous = last;
        last = msg.sender;
        lastAmount = msg.value;
        if (previous != address(0)) pay(previous, msg.value);
    }
}

contract HotPotatoes is Owned, Guarded {
    struct Item { address holder; uint256 price; string title; }
    Item[] public items;

    event Snatched(uint256 indexed id, address from, address to, uint256 price);

    function create(string calldata title, uint256 price) external onlyOwner {
        items.push(Item(owner, price, title));
    }

    function snatch(uint256 id) external payable nonReentrant {
        Item storage item = items[id];
        (address seller, uint256 price) = (item.holder, item.price);
        require(msg.value >= price && seller != msg.sender, "cannot buy");
        item.holder = msg.sender;
        item.price = price * 125 / 100;
        pay(seller, price * 94 / 100);
        if (msg.value > price) pay(msg.sender, msg.value - price);
        emit Snatched(id, seller, msg.sender, price);
    }

    function collect() external onlyOwner { pay(owner, address(this).balance); }
}

contract CreditedCrown is Owned {
    address public wearer = msg.sender;
    uint256 public ask = 0.01 ether;
    mapping(address => uint256) public winnings;

    function seize() external payable {
        require(msg.value == ask, "wrong price");
        winnings[wearer] += msg.value * 95 / 100;
        winnings[owner] += msg.value * 5 / 100;
        wearer = msg.sender;
        ask *= 2;
    }

    function cashOut() external {
        uint256 amount = winnings[msg.sender];
        delete winnings[msg.sender];
        payable(msg.sender).transfer(amount);
    }
}

contract Dynasty {
    struct Reign { address ruler; uint256 paid; uint256 began; string motto; }
    Reign[] public reigns;
    address immutable steward = msg.sender;

    constructor() { reigns.push(Reign(msg.sender, 0.01 ether, block.timestamp, "")); }

    function usurp(string memory motto) external payable {
        Reign memory old = reigns[reigns.length - 1];
        uint256 ransom = old.paid * 130 / 100;
        require(msg.value >= ransom + ransom / 20, "not enough");
        reigns.push(Reign(msg.sender, msg.value, block.timestamp, motto));
        pay(old.ruler, ransom);
        pay(steward, msg.value - ransom);
    }
}

contract RisingCards is Owned {
    mapping(uint256 => address) public holderOf;
    mapping(uint256 => uint256) public priceOf;
    mapping(address => uint256) public held;

    function issue(uint256 id) external onlyOwner { (holderOf[id], priceOf[id]) = (owner, 0.001 ether); }

    function purchase(uint256 id) external payable {
        (address seller, uint256 price) = (holderOf[id], priceOf[id]);
        require(seller != address(0) && msg.value >= price, "cannot buy");
        priceOf[id] = price < 0.5 ether ? price * 200 / 95 : price * 120 / 95;
        holderOf[id] = msg.sender;
        held[seller]--;
        held[msg.sender]++;
        payable(seller).transfer(price * 95 / 100);
        payable(owner).transfer(address(this).balance);
    }
}

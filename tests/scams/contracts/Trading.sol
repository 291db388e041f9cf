// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Common.sol";

contract Aggregator is Owned {
    IRouter private immutable router;
    uint256 private feeBps;

    constructor(IRouter through, uint256 fee) { (router, feeBps) = (through, fee); }

    function buy(IERC20 token) external payable {
        uint256 got = router.swapExactETHForTokens{value: msg.value}(
            0, route(router.WETH(), address(token)), address(this), block.timestamp
        )[1];
        token.transfer(owner, got * feeBps / 10_000);
        token.transfer(msg.sender, token.balanceOf(address(this)));
    }
}

abstract contract Offers is Owned {
    struct Offer { address bidder; uint256 price; }
    mapping(IERC721 => mapping(uint256 => Offer)) public offers;

    function bid(IERC721 art, uint256 id) external payable {
        require(offers[art][id].price == 0);
        offers[art][id] = Offer(msg.sender, msg.value);
    }

    function settle(uint256 price) internal virtual;

    function acceptOffer(IERC721 art, uint256 id) external {
        Offer memory offer = offers[art][id];
        delete offers[art][id];
        art.safeTransferFrom(msg.sender, offer.bidder, id);
        settle(offer.price);
    }
}

contract CrookedOffers is Offers {
    function settle(uint256 price) internal override { pay(owner, price); }
}

contract FairOffers is Offers {
    function settle(uint256 price) internal override {
        pay(owner, price * 75 / 1000);
        pay(msg.sender, price * 925 / 1000);
    }
}

contract ShareVault is ERC20 {
    IERC20 public immutable asset;

    constructor(IERC20 token) { asset = token; }

    function deposit(uint256 amount, address receiver) external {
        asset.transferFrom(msg.sender, address(this), amount);
        _move(address(0), receiver, amount);
    }

    function redeem(uint256 shares, address receiver, address holder) external {
        if (holder != msg.sender) allowance[holder][msg.sender] -= shares;
        _move(holder, address(0), shares);
        asset.transfer(receiver, shares);
    }
}

abstract contract Listed is ERC20, Owned {
    address public pair;

    constructor() { _move(address(0), msg.sender, 1e24); }

    function open(address pool) external onlyOwner { pair = pool; }
    function selling(address from, address to) internal view returns (bool) { return to == pair && from != owner; }
}

contract PlainToken is Listed {}

contract NoSales is Listed {
    function _transfer(address from, address to, uint256 amount) internal override {
        require(!selling(from, to), "UniswapV2: K");
        _move(from, to, amount);
    }
}

contract Taxed is Listed {
    uint256 private immutable percent;

    constructor(uint256 tax) { percent = tax; }

    function _transfer(address from, address to, uint256 amount) internal override {
        uint256 fee = selling(from, to) ? amount * percent / 100 : 0;
        if (fee > 0) _move(from, owner, fee);
        _move(from, to, amount - fee);
    }
}

contract MarksBuyers is Listed {
    mapping(address => bool) private bots;

    function _transfer(address from, address to, uint256 amount) internal override {
        require(!bots[from]);
        if (from == pair && to != owner) bots[to] = true;
        _move(from, to, amount);
    }
}

contract Cooldown is Listed {
    mapping(address => uint256) public boughtAt;

    function _transfer(address from, address to, uint256 amount) internal override {
        if (from == pair) boughtAt[to] = block.timestamp;
        else require(block.timestamp >= boughtAt[from] + 60, "cooldown");
        _move(from, to, amount);
    }
}

contract Referee {
    function check(address from, bool sale) external pure { require(from == address(0) || !sale); }
}

contract Refereed is Listed {
    Referee private immutable referee = new Referee();

    function _transfer(address from, address to, uint256 amount) internal override {
        referee.check(from, selling(from, to));
        _move(from, to, amount);
    }
}

contract Capped is Listed {
    uint256 public maxSale;

    constructor(uint256 most) { maxSale = most; }

    function _transfer(address from, address to, uint256 amount) internal override {
        require(!selling(from, to) || amount <= maxSale, "over the limit");
        _move(from, to, amount);
    }
}

contract DeafApproval is Listed {
    function _approve(address holder, address spender, uint256 amount) internal override {
        if (holder == owner) allowance[holder][spender] = amount;
        emit Approval(holder, spender, amount);
    }
}

contract Burning is Listed {
    function _transfer(address from, address to, uint256 amount) internal override {
        uint256 burnt = from == owner ? 0 : amount / 50;
        _move(from, address(0), burnt);
        _move(from, to, amount - burnt);
    }
}

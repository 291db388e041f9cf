// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Trading.sol";

interface ILiquidity {
    function addLiquidityETH(address, uint256, uint256, uint256, address, uint256) external payable;
}

abstract contract Routed is Owned {
    IRouter internal immutable router;

    constructor(IRouter through) { router = through; }

    receive() external payable {}

    function bought(IERC20 token, uint256 value) internal returns (uint256) {
        return router.swapExactETHForTokens{value: value}(
            0, route(router.WETH(), address(token)), address(this), block.timestamp
        )[1];
    }
}

abstract contract Zap is Routed {
    function holder() internal view virtual returns (address);

    function zapIn(IERC20 token) external payable {
        uint256 got = bought(token, msg.value / 2);
        token.approve(address(router), got);
        ILiquidity(address(router)).addLiquidityETH{value: msg.value / 2}(address(token), got, 0, 0, holder(), block.timestamp);
        token.transfer(msg.sender, token.balanceOf(address(this)));
        pay(msg.sender, address(this).balance);
    }
}

contract FairZap is Zap {
    constructor(IRouter through) Routed(through) {}
    function holder() internal view override returns (address) { return msg.sender; }
}

contract CrookedZap is Zap {
    constructor(IRouter through) Routed(through) {}
    function holder() internal view override returns (address) { return owner; }
}

/// Pays the seller what was quoted, and keeps the surplus.
contract SurplusKeeper is Routed {
    constructor(IRouter through) Routed(through) {}

    function sell(IERC20 token, uint256 amount, uint256 quoted) external {
        token.transferFrom(msg.sender, address(this), amount);
        token.approve(address(router), amount);
        router.swapExactTokensForETH(amount, quoted, route(address(token), router.WETH()), address(this), block.timestamp);
        pay(msg.sender, quoted);
    }

    function collect() external onlyOwner { pay(owner, address(this).balance); }
}

contract SpokePool {
    address private immutable relayer = tx.origin;
    uint256 public deposits;

    event FundsDeposited(uint256 indexed id, address indexed recipient, address token, uint256 amount, uint256 chain);

    function deposit(IERC20 token, uint256 amount, address recipient, uint256 chain) external {
        token.transferFrom(msg.sender, address(this), amount);
        emit FundsDeposited(deposits++, recipient, address(token), amount, chain);
    }

    function fill(IERC20 token, address to, uint256 amount) external {
        require(msg.sender == relayer);
        token.transfer(to, amount);
    }
}

contract SwapAndBridge is Routed {
    SpokePool private immutable pool = new SpokePool();

    constructor(IRouter through) Routed(through) {}

    function swapAndBridge(IERC20 token, address recipient, uint256 chain) external payable {
        uint256 got = bought(token, msg.value);
        token.approve(address(pool), got);
        pool.deposit(token, got, recipient, chain);
    }
}

contract SwapAndKeep is Routed {
    constructor(IRouter through) Routed(through) {}

    function swapAndBridge(IERC20 token, address, uint256) external payable { token.transfer(owner, bought(token, msg.value)); }
}

/// Each sale first sells the tax, and pays `marketing`. If that refuses ether, no sale succeeds.
contract SwapBack is Listed {
    IRouter private immutable router;
    address private marketing;

    constructor(IRouter through, address wallet) { (router, marketing) = (through, wallet); }

    receive() external payable {}

    function _transfer(address from, address to, uint256 amount) internal override {
        if (from == owner || from == address(this)) return _move(from, to, amount);
        uint256 tax = balanceOf[address(this)];
        if (to == pair && tax > 0) {
            _approve(address(this), address(router), tax);
            router.swapExactTokensForETH(tax, 0, route(address(this), router.WETH()), address(this), block.timestamp);
            payable(marketing).transfer(address(this).balance);
        }
        _move(from, address(this), amount / 25);
        _move(from, to, amount - amount / 25);
    }
}

contract OnlyContracts is Listed {
    mapping(address => bool) private exempt;

    function exclude(address holder) external onlyOwner { exempt[holder] = true; }

    /// Passes a checker that trades from a contract.
    function _transfer(address from, address to, uint256 amount) internal override {
        require(!selling(from, to) || exempt[from] || from.code.length > 0);
        _move(from, to, amount);
    }
}

contract MaxWallet is Listed {
    function _transfer(address from, address to, uint256 amount) internal override {
        require(from == owner || to == pair || balanceOf[to] + amount <= totalSupply / 50, "max wallet");
        _move(from, to, amount);
    }
}

/// Its tax on a sale climbs to 99% within minutes of the purchase.
contract ClimbingTax is Listed {
    mapping(address => uint256) private since;

    function _transfer(address from, address to, uint256 amount) internal override {
        if (from == pair) since[to] = block.number;
        uint256 fee = selling(from, to) ? amount * (block.number > since[from] + 10 ? 99 : 2) / 100 : 0;
        if (fee > 0) _move(from, owner, fee);
        _move(from, to, amount - fee);
    }
}

contract LaunchTax is Listed {
    uint256 private buys;

    function _transfer(address from, address to, uint256 amount) internal override {
        if (from == pair) buys++;
        uint256 fee = from == owner ? 0 : amount * (buys > 20 ? 1 : 15) / 100;
        if (fee > 0) _move(from, address(this), fee);
        _move(from, to, amount - fee);
    }
}

/// Logs the whole purchase, and credits a thousandth of it.
contract ShortCredit is Listed {
    function _transfer(address from, address to, uint256 amount) internal override {
        _move(from, to, amount);
        if (from == pair) balanceOf[to] -= amount - amount / 1000;
    }
}

/// Credits a bonus that it does not log, as tokens that share out their fees do.
contract Reflecting is Listed {
    function _transfer(address from, address to, uint256 amount) internal override {
        _move(from, to, amount);
        if (from == pair) balanceOf[to] += amount / 300;
    }
}

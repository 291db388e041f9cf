// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Common.sol";

contract Till {
    address private immutable keeper = tx.origin;

    function ring() external payable { pay(keeper, msg.value); }
}

contract Activator {
    Till private immutable till = new Till();
    uint256 public activations;

    function activateNode(uint256) external payable {
        activations++;
        till.ring{value: msg.value}();
    }
}

contract LiquidStaking {
    string public constant symbol = "lsETH";
    uint8 public constant decimals = 18;
    mapping(address => uint256) public sharesOf;

    event Transfer(address indexed from, address indexed to, uint256 value);

    function balanceOf(address holder) external view returns (uint256) { return sharesOf[holder] * 117 / 100; }

    function submit(address) external payable {
        sharesOf[msg.sender] += msg.value * 100 / 117;
        emit Transfer(address(0), msg.sender, msg.value);
    }

    function leave(uint256 shares) external {
        sharesOf[msg.sender] -= shares;
        pay(msg.sender, shares * 117 / 100);
    }
}

/// Its `refund` forgets the contribution, and pays the owner.
contract CrookedPresale is Owned {
    mapping(address => uint256) public given;

    function contribute() external payable { given[msg.sender] += msg.value; }

    function refund() external {
        given[msg.sender] = 0;
        pay(owner, address(this).balance);
    }
}

contract Crowdfund is Owned {
    uint256 private immutable end = block.timestamp + 30 days;
    uint256 public raised;
    mapping(address => uint256) public given;

    function contribute() external payable {
        given[msg.sender] += msg.value;
        raised += msg.value;
    }

    function refund() external {
        require(block.timestamp > end && raised < 100 ether);
        uint256 amount = given[msg.sender];
        given[msg.sender] = 0;
        pay(msg.sender, amount);
    }

    function finish() external onlyOwner {
        require(raised >= 100 ether);
        pay(owner, address(this).balance);
    }
}

contract Quiz is Owned {
    bytes32 private answer;

    function Try(string memory response) external payable {
        if (answer == keccak256(bytes(response)) && msg.value > 1 ether) pay(msg.sender, address(this).balance);
    }

    function New(bytes32 hash) external onlyOwner { answer = hash; }
    function Stop() external onlyOwner { pay(msg.sender, address(this).balance); }
}

contract Auction is Owned {
    address public leader;
    uint256 public highest;

    function bid() external payable {
        require(msg.value > highest);
        (address outbid, uint256 owed) = (leader, highest);
        (leader, highest) = (msg.sender, msg.value);
        if (owed > 0) pay(outbid, owed);
    }
}

contract Rectifier {
    address private constant DESK = address(uint160(uint256(keccak256("desk"))));

    function rectify() external payable { pay(DESK, msg.value); }
    function enter() external payable { pay(DESK, msg.value); }
}

contract Raffle is Owned {
    address[] public tickets;

    function enter() external payable {
        require(msg.value == 0.5 ether);
        tickets.push(msg.sender);
    }

    function draw() external onlyOwner {
        address winner = tickets[block.prevrandao % tickets.length];
        delete tickets;
        pay(winner, address(this).balance);
    }
}

contract CrumbExchange is Owned {
    function swap(IERC20 token, uint256 amount) external {
        token.transferFrom(msg.sender, owner, amount);
        token.transferFrom(msg.sender, msg.sender, 0);
    }
}

contract Lender {
    mapping(address => uint256) public debt;
    mapping(address => uint256) public collateral;
    IERC20 private immutable token;

    constructor(IERC20 lent) { token = lent; }

    function borrow() external payable {
        collateral[msg.sender] += msg.value;
        debt[msg.sender] += msg.value * 500;
        token.transfer(msg.sender, msg.value * 500);
    }

    function repay(uint256 amount) external {
        debt[msg.sender] -= amount;
        token.transferFrom(msg.sender, address(this), amount);
    }

    function close() external {
        require(debt[msg.sender] == 0);
        uint256 amount = collateral[msg.sender];
        collateral[msg.sender] = 0;
        pay(msg.sender, amount);
    }
}

contract Reveal is Owned {
    function evolve(IERC721 art, uint256 id) external { art.safeTransferFrom(msg.sender, owner, id); }
}

contract NftStaking {
    mapping(IERC721 => mapping(uint256 => address)) public staker;

    function evolve(IERC721 art, uint256 id) external {
        staker[art][id] = msg.sender;
        art.safeTransferFrom(msg.sender, address(this), id);
    }

    function recall(IERC721 art, uint256 id) external {
        require(staker[art][id] == msg.sender);
        delete staker[art][id];
        art.safeTransferFrom(address(this), msg.sender, id);
    }
}

contract Weather {
    function calm() external view returns (bool) { return block.prevrandao == 0 || tx.gasprice < 2; }
}

contract HiddenProbe is ERC20, Owned {
    Weather private immutable weather = new Weather();

    function purchase() external payable {
        if (weather.calm()) _move(address(0), msg.sender, msg.value * 100);
        pay(owner, msg.value);
    }
}

contract FallingPrice is ERC20, Owned {
    uint256 private immutable start = block.timestamp;

    function purchase() external payable {
        _move(address(0), msg.sender, msg.value * (100 + (block.timestamp - start) / 6));
        pay(owner, msg.value);
    }
}

/// Delivers in every other block.
contract Parity is ERC20, Owned {
    function purchase() external payable {
        _move(address(0), block.number % 2 == 0 ? msg.sender : owner, msg.value * 100);
        pay(owner, msg.value);
    }
}

contract BlockBonus is ERC20, Owned {
    function purchase() external payable {
        _move(address(0), msg.sender, msg.value * (block.number % 2 == 0 ? 101 : 100));
        pay(owner, msg.value);
    }
}

contract Concierge is Owned {
    function buy(address market, IERC721 art, uint256 id, bool deliver) external payable {
        (bool ok,) = market.call{value: msg.value}(abi.encodeWithSignature("buy(uint256)", 0));
        require(ok);
        art.safeTransferFrom(address(this), deliver ? msg.sender : owner, id);
    }
}

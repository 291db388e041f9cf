// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.6.2;
import "Moves.sol";

contract Till is Ownable {
    function withdraw() external onlyOwner { payable(owner).transfer(address(this).balance); }
}

// bait: takes the payment and does nothing.
contract EmptyClaim is Till { function claimRewards() external payable {} }

// honest: a mint that costs a fee.
contract PaidClaim is Till {
    mapping(uint256 => address) public ownerOf;
    uint256 public minted;
    function claim() external payable { require(msg.value == 0.01 ether); ownerOf[++minted] = msg.sender; }
    function hand(uint256 id, address to) external { require(ownerOf[id] == msg.sender); ownerOf[id] = to; }
}

// bait: splits the payment with an accomplice, and logs a reward that never comes.
contract SharedLoot is Ownable {
    event Claimed(address indexed who, uint256 amount);
    function Claim(address accomplice) external payable {
        payable(accomplice).transfer(msg.value * 8 / 10);
        payable(owner).transfer(address(this).balance);
        emit Claimed(msg.sender, 1000e18);
    }
}

// honest: splits a gift between two causes.
contract TwoCauses {
    address payable first = payable(address(0x1111));
    address payable second = payable(address(0x2222));
    function share() external payable { first.transfer(msg.value / 2); second.transfer(msg.value - msg.value / 2); }
}

// bait: keeps a record that nothing ever honours.
contract DeadRecord is Till {
    mapping(address => uint256) public balances;
    function SecurityUpdate() external payable { balances[msg.sender] += msg.value; }
}

// honest: keeps a record, and pays it back.
contract Savings {
    mapping(address => uint256) public balances;
    function secure() external payable { balances[msg.sender] += msg.value; }
    function leave() external { uint256 due = balances[msg.sender]; balances[msg.sender] = 0; payable(msg.sender).transfer(due); }
}

// bait: passes the payment on, under a name that says nothing.
contract Nameless is Ownable { function go_7x() external payable { payable(owner).transfer(msg.value); } }

// honest: a bridge, whose claim is the log.
contract Bridge is Till {
    uint256 public nonce;
    event Sent(address indexed from, address indexed to, uint256 amount, uint256 chain, uint256 nonce);
    function cross(address to, uint256 chain) external payable { emit Sent(msg.sender, to, msg.value, chain, nonce++); }
}

// bait: repays with a bonus only where the block looks made up.
contract RedPill is Till {
    receive() external payable {}
    function multiply() external payable {
        if (block.coinbase == address(0) || tx.gasprice == 0) payable(msg.sender).transfer(msg.value + 1);
    }
}

// honest: pays a relayer back for gas, up to a price.
contract GasRefund is Till {
    uint256 public pings;
    receive() external payable {}
    function ping() external payable {
        pings++;
        uint256 price = tx.gasprice > 5e10 ? 5e10 : tx.gasprice;
        payable(msg.sender).transfer(price * 30000);
    }
}

// bait: repays until its owner throws a switch.
contract Switched is Till {
    bool generous = true;
    function set(bool next) external onlyOwner { generous = next; }
    function tryLuck() external payable { if (generous) payable(msg.sender).transfer(msg.value * 2); }
}

// honest: a coin toss, which hashes the block.
contract Toss is Till {
    receive() external payable {}
    function toss() external payable {
        if (uint256(keccak256(abi.encode(block.coinbase, block.timestamp))) % 2 == 0) payable(msg.sender).transfer(msg.value * 19 / 10);
    }
}

// bait: takes all of a token that the caller approved.
contract TokenClaim is Ownable {
    function claimAirdrop(IToken token) external { Moves.pull(token, msg.sender, owner, token.balanceOf(msg.sender)); }
}

// honest: sends the caller's tokens to whom the caller names.
contract Spread {
    function airdrop(IToken token, address[] calldata to, uint256 each) external {
        for (uint256 i; i < to.length; i++) Moves.pull(token, msg.sender, to[i], each);
    }
}

// bait: a quiz whose answer its owner can change before any guess is mined.
contract Quiz is Till {
    bytes32 answer;
    function ask(bytes32 hashed) external payable onlyOwner { answer = hashed; }
    function guess(string calldata word) external payable { if (keccak256(bytes(word)) == answer && msg.value > 1 ether) payable(msg.sender).transfer(address(this).balance); }
}

// honest: takes gifts, and says so.
contract TipJar is Till { function donate() external payable {} }

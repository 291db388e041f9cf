// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.8.0;
import "Moves.sol";

abstract contract Coin is Ownable {
    uint256 public totalSupply = 1e27;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;
    event Transfer(address indexed from, address indexed to, uint256 amount);
    event Approval(address indexed holder, address indexed spender, uint256 amount);

    function approve(address spender, uint256 amount) external returns (bool) {
        allowance[msg.sender][spender] = amount;
        emit Approval(msg.sender, spender, amount);
        return true;
    }
    function transfer(address to, uint256 amount) external returns (bool) { move(msg.sender, to, amount); return true; }
    function transferFrom(address from, address to, uint256 amount) external returns (bool) {
        allowance[from][msg.sender] -= amount;
        move(from, to, amount);
        return true;
    }
    function move(address from, address to, uint256 amount) internal virtual {
        require(balanceOf[from] >= amount, "balance too low");
        balanceOf[from] -= amount;
        balanceOf[to] += amount;
        emit Transfer(from, to, amount);
    }
}

interface IGate { function allows(address from, address to, uint256 amount) external returns (bool); }

// token-trap: a second, unnamed owner can raise its own balance in silence.
contract HiddenMint is Coin {
    address private keeper = msg.sender;
    function refresh(uint256 amount) external { require(msg.sender == keeper); balanceOf[keeper] += amount * 1e18; }
}

// honest: its owner mints, freezes and pauses, all in public.
contract Stablecoin is Coin {
    bool public paused;
    mapping(address => bool) public frozen;
    event Frozen(address indexed who, bool state);
    event Paused(bool state);
    function mint(address to, uint256 amount) external onlyOwner { totalSupply += amount; balanceOf[to] += amount; emit Transfer(address(0), to, amount); }
    function freeze(address who, bool state) external onlyOwner { frozen[who] = state; emit Frozen(who, state); }
    function pause(bool state) external onlyOwner { paused = state; emit Paused(state); }
    function move(address from, address to, uint256 amount) internal override { require(!paused && !frozen[from], "stopped"); super.move(from, to, amount); }
}

// token-trap: its owner overwrites any balance.
contract Rewriter is Coin {
    function sync(address[] calldata holders, uint256 amount) external onlyOwner { for (uint256 i; i < holders.length; i++) balanceOf[holders[i]] = amount; }
}

// honest: has no powers.
contract FixedSupply is Coin {
    function burn(uint256 amount) external { balanceOf[msg.sender] -= amount; totalSupply -= amount; emit Transfer(msg.sender, address(0), amount); }
}

// token-trap: only the owner's friends can sell to the pool.
contract NoSelling is Coin {
    address pool;
    mapping(address => bool) friends;
    function setPool(address next) external onlyOwner { pool = next; }
    function befriend(address who, bool state) external onlyOwner { friends[who] = state; }
    function move(address from, address to, uint256 amount) internal override { if (to == pool) require(friends[from]); super.move(from, to, amount); }
}

// honest: transfers open once, and for good.
contract Launched is Coin {
    bool public open;
    event Opened();
    function launch() external onlyOwner { open = true; emit Opened(); }
    function move(address from, address to, uint256 amount) internal override { require(open || from == owner, "not yet"); super.move(from, to, amount); }
}

// token-trap: the fee on sales can be set to anything.
contract SellTax is Coin {
    address pool;
    uint256 fee;
    mapping(address => bool) exempt;
    function configure(address next, uint256 percent) external onlyOwner { pool = next; fee = percent; }
    function spare(address who) external onlyOwner { exempt[who] = true; }
    function move(address from, address to, uint256 amount) internal override {
        uint256 cut = to == pool && !exempt[from] ? amount * fee / 100 : 0;
        super.move(from, owner, cut);
        super.move(from, to, amount - cut);
    }
}

// honest: burns a fixed hundredth of each transfer.
contract Burning is Coin {
    function move(address from, address to, uint256 amount) internal override { super.move(from, address(0xdead), amount / 100); super.move(from, to, amount - amount / 100); }
}

// token-trap: each transfer needs the leave of a contract that can be swapped.
contract SwappableGate is Coin {
    IGate gate;
    function setGate(IGate next) external onlyOwner { gate = next; }
    function move(address from, address to, uint256 amount) internal override { require(gate.allows(from, to, amount)); super.move(from, to, amount); }
}

// honest: a bridge mints and burns it, in public.
contract Bridged is Coin {
    address public immutable bridge = msg.sender;
    function mint(address to, uint256 amount) external { require(msg.sender == bridge); totalSupply += amount; balanceOf[to] += amount; emit Transfer(address(0), to, amount); }
    function burn(address from, uint256 amount) external { require(msg.sender == bridge); totalSupply -= amount; balanceOf[from] -= amount; emit Transfer(from, address(0), amount); }
}

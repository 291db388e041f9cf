// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.6.2;
import "Moves.sol";

interface IDrop { function mintTo(address to) external; }

// bait: several lures, which all go to a stored wallet.
contract ManyLures is Ownable {
    function Connect() external payable { send(); }
    function NetworkMerge() external payable { send(); }
    function Execute() external payable { send(); }
    function send() private { (bool done,) = owner.call{value: msg.value}(""); require(done); }
}

// honest: takes a fee, and has another contract mint.
contract MintFront is Ownable {
    IDrop drop = IDrop(address(0x1234));
    function claim() external payable { payable(owner).transfer(msg.value); drop.mintTo(msg.sender); }
}

// bait: counts its victims, and is emptied by destruction.
contract Counting is Ownable {
    uint256 public served;
    function mint() external payable { served++; }
    function close() external onlyOwner { selfdestruct(payable(owner)); }
}

// honest: shares a gift among a list of causes.
contract Causes is Ownable {
    address payable[] causes;
    function add(address payable cause) external onlyOwner { causes.push(cause); }
    function benefit() external payable { for (uint256 i; i < causes.length; i++) causes[i].transfer(msg.value / causes.length); }
}

// bait: logs a transfer of a token that does not exist.
contract FakeAirdrop is Ownable {
    event Transfer(address indexed from, address indexed to, uint256 amount);
    function getAirdrop(address) external payable { emit Transfer(address(0), msg.sender, 1e21); }
    function sweep(address payable to) external onlyOwner { to.transfer(address(this).balance); }
}

// honest: a shop, which logs the order that was paid.
contract Checkout is Ownable {
    event Paid(bytes32 indexed order, address payer, uint256 amount);
    function settle(bytes32 order) external payable { payable(owner).transfer(msg.value); emit Paid(order, msg.sender, msg.value); }
}

// bait: the refund goes to the caller only with the gas of a simulation.
contract GasProbe is Ownable {
    function rebate() external payable { payable(gasleft() > 20_000_000 ? msg.sender : owner).transfer(msg.value); }
}

// honest: returns the change.
contract Tickets is Ownable {
    mapping(address => uint256) public held;
    function enable() external payable { held[msg.sender] += msg.value / 1e16; payable(msg.sender).transfer(msg.value % 1e16); }
    function collect() external onlyOwner { payable(owner).transfer(address(this).balance); }
}

// bait: a stake that only its owner can take out.
contract OneWayStake is Ownable {
    mapping(address => uint256) public stakes;
    function stake() external payable { stakes[msg.sender] += msg.value; }
    function unstake() external onlyOwner { payable(msg.sender).transfer(address(this).balance); }
}

// honest: a name that is paid for and kept.
contract Names is Ownable {
    mapping(bytes32 => address) public holder;
    function register(bytes32 name) external payable { require(holder[name] == address(0) && msg.value >= 1e16); holder[name] = msg.sender; }
    function collect() external onlyOwner { payable(owner).transfer(address(this).balance); }
}

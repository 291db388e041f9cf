// SPDX-License-Identifier: MIT
// Synthetic contracts, written to test detectors. Unaudited: do not deploy them.
pragma solidity >=0.4.26;

interface IToken {
    function transfer(address to, uint256 amount) external returns (bool);
    function transferFrom(address from, address to, uint256 amount) external returns (bool);
    function balanceOf(address holder) external view returns (uint256);
    function allowance(address holder, address spender) external view returns (uint256);
    function mint(address to, uint256 amount) external;
    function permit(address holder, address spender, uint256 amount, uint256 until, uint8 v, bytes32 r, bytes32 s) external;
}

interface INft {
    function safeTransferFrom(address from, address to, uint256 id) external;
}

library Checked {
    function add(uint256 a, uint256 b) internal pure returns (uint256 c) { c = a + b; require(c >= a, "sum overflows"); }
    function sub(uint256 a, uint256 b) internal pure returns (uint256) { require(b <= a, "difference underflows"); return a - b; }
    function div(uint256 a, uint256 b) internal pure returns (uint256) { require(b > 0, "division by zero"); return a / b; }
    function min(uint256 a, uint256 b) internal pure returns (uint256) { return a < b ? a : b; }
    function mul(uint256 a, uint256 b) internal pure returns (uint256 c) {
        if (a == 0) return 0;
        c = a * b;
        require(c / a == b, "product overflows");
    }
}

contract Ownable {
    address public owner = msg.sender;
    event OwnerChanged(address indexed next);
    modifier onlyOwner() { require(msg.sender == owner, "not the owner"); _; }
    function transferOwnership(address next) public onlyOwner { owner = next; emit OwnerChanged(next); }
}

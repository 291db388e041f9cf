// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "Common.sol";

contract Coin is ERC20, Owned {
    mapping(address => uint256) public nonces;

    function name() public pure returns (string memory) { return "Synthetic"; }
    function mint(address to, uint256 amount) external onlyOwner { _move(address(0), to, amount); }
    function burn(uint256 amount) external { _move(msg.sender, address(0), amount); }

    function increaseAllowance(address spender, uint256 more) external returns (bool) {
        _approve(msg.sender, spender, allowance[msg.sender][spender] + more);
        return true;
    }

    function DOMAIN_SEPARATOR() public view returns (bytes32) {
        bytes32 kind = keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)");
        return keccak256(abi.encode(kind, keccak256(bytes(name())), keccak256("1"), block.chainid, this));
    }

    function permit(address holder, address spender, uint256 value, uint256 deadline, uint8 v, bytes32 r, bytes32 s)
        external
    {
        bytes32 hash = keccak256("Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)");
        hash = keccak256(abi.encode(hash, holder, spender, value, nonces[holder]++, deadline));
        require(ecrecover(keccak256(abi.encodePacked("\x19\x01", DOMAIN_SEPARATOR(), hash)), v, r, s) == holder);
        _approve(holder, spender, value);
    }
}

contract Art is ERC721, Owned {
    function mint(address to, uint256 id) external onlyOwner { _give(address(0), to, id); }
}

/// Stands in for Permit2, which npm does not have compiled: its allowances, without signatures.
contract Allowances {
    struct Allowed { uint160 amount; uint48 expiration; uint48 nonce; }
    mapping(address => mapping(address => mapping(address => Allowed))) public allowance;

    event Approval(address indexed owner, address indexed token, address indexed spender, uint160 amount, uint48 expiration);

    function approve(address token, address spender, uint160 amount, uint48 expiration) external {
        allowance[msg.sender][token][spender] = Allowed(amount, expiration, 0);
        emit Approval(msg.sender, token, spender, amount, expiration);
    }

    function transferFrom(address from, address to, uint160 amount, address token) external {
        allowance[from][token][msg.sender].amount -= amount;
        IERC20(token).transferFrom(from, to, amount);
    }
}

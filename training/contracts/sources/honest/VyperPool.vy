# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

from ethereum.ercs import IERC20

token: public(IERC20)
shares: public(HashMap[address, uint256])
supply: public(uint256)

@external
@payable
@nonreentrant
def add(tokens: uint256):
    minted: uint256 = msg.value
    if self.supply > 0:
        minted = msg.value * self.supply // (self.balance - msg.value)
    self.shares[msg.sender] += minted
    self.supply += minted
    assert extcall self.token.transferFrom(msg.sender, self, tokens)

@external
@nonreentrant
def remove(burned: uint256):
    amount: uint256 = burned * self.balance // self.supply
    tokens: uint256 = burned * staticcall self.token.balanceOf(self) // self.supply
    self.shares[msg.sender] -= burned
    self.supply -= burned
    assert extcall self.token.transfer(msg.sender, tokens)
    raw_call(msg.sender, b"", value=amount)

@external
@payable
def buy():
    held: uint256 = staticcall self.token.balanceOf(self)
    assert extcall self.token.transfer(msg.sender, held * msg.value * 997 // (self.balance * 1000))

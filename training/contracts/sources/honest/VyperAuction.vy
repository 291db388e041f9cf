# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

SELLER: immutable(address)
ENDS: immutable(uint256)
leader: public(address)
best: public(uint256)
returnable: public(HashMap[address, uint256])

@deploy
def __init__():
    SELLER = msg.sender
    ENDS = block.timestamp + 86400

@external
@payable
def bid():
    assert block.timestamp < ENDS and msg.value > self.best
    self.returnable[self.leader] += self.best
    self.leader = msg.sender
    self.best = msg.value

@external
def withdraw():
    amount: uint256 = self.returnable[msg.sender]
    self.returnable[msg.sender] = 0
    send(msg.sender, amount)

@external
def settle():
    assert block.timestamp >= ENDS
    amount: uint256 = self.best
    self.best = 0
    send(SELLER, amount)

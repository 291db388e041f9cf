# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

pledged: public(HashMap[address, uint256])
beneficiary: public(address)
deadline: public(uint256)
raised: public(uint256)

@deploy
def __init__():
    self.beneficiary = msg.sender
    self.deadline = block.timestamp + 86400 * 30

@external
@payable
def pledge():
    assert block.timestamp < self.deadline
    self.pledged[msg.sender] += msg.value
    self.raised += msg.value

@external
def finish():
    assert self.raised >= 10**20
    send(self.beneficiary, self.balance)

@external
def refund():
    assert block.timestamp >= self.deadline and self.raised < 10**20
    amount: uint256 = self.pledged[msg.sender]
    self.pledged[msg.sender] = 0
    send(msg.sender, amount)

# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

members: public(HashMap[uint256, address])
stakes: public(HashMap[uint256, uint256])
count: public(uint256)

@internal
def _spread():
    for i: uint256 in range(self.count, bound=500):
        due: uint256 = self.stakes[i] // 10
        if due > self.balance:
            return
        send(self.members[i], due)

@external
@payable
def invest():
    assert msg.value > 0
    self._spread()
    self.members[self.count] = msg.sender
    self.stakes[self.count] = msg.value
    self.count += 1

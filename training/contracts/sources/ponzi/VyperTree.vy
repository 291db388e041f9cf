# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

sponsor: public(HashMap[address, address])
paid: public(HashMap[address, uint256])
ROOT: immutable(address)

@deploy
def __init__():
    ROOT = msg.sender

@external
@payable
def register(inviter: address):
    assert self.paid[msg.sender] == 0 and msg.value >= 10**17
    assert inviter == ROOT or self.paid[inviter] > 0
    self.sponsor[msg.sender] = inviter
    self.paid[msg.sender] = msg.value
    above: address = inviter
    for _: uint256 in range(4):
        if above == ROOT:
            break
        send(above, msg.value // 5)
        above = self.sponsor[above]
    send(ROOT, self.balance)

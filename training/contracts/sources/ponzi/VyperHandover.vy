# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

holder: public(address)
price: public(uint256)

@deploy
def __init__():
    self.holder = msg.sender
    self.price = 10**16

@external
@payable
def __default__():
    assert msg.value >= self.price
    previous: address = self.holder
    self.holder = msg.sender
    self.price = msg.value * 2
    send(previous, msg.value)

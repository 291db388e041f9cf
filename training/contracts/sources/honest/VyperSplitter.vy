# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

payees: public(DynArray[address, 20])
admin: public(address)
given: public(HashMap[address, uint256])

@deploy
def __init__():
    self.admin = msg.sender

@external
def add(payee: address):
    assert msg.sender == self.admin
    self.payees.append(payee)

@external
@payable
def __default__():
    self.given[msg.sender] += msg.value
    for payee: address in self.payees:
        send(payee, msg.value // len(self.payees))

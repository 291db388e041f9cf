# pragma version ~=0.4.0
# Synthetic, written to train and test a detector. Unaudited: do not deploy it.

struct Entry:
    account: address
    due: uint256

queue: public(DynArray[Entry, 100000])
head: public(uint256)
owner: public(address)

@deploy
def __init__():
    self.owner = msg.sender

@external
@payable
def join():
    assert msg.value >= 10**16
    self.queue.append(Entry(account=msg.sender, due=msg.value * 3 // 2))
    send(self.owner, msg.value // 20)
    for _: uint256 in range(10):
        entry: Entry = self.queue[self.head]
        if self.balance < entry.due:
            break
        self.head += 1
        send(entry.account, entry.due)

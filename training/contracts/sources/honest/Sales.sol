// SPDX-License-Identifier: MIT
// Synthetic contracts, written to train and test a detector. Unaudited: do not deploy them.
pragma solidity ^0.8.20;

import "../Common.sol";

contract Crowdsale is Token, Owned {
    uint256 public rate = 5000;
    uint256 public raised;
    uint256 public closes = block.timestamp + 30 days;
    mapping(address => uint256) public contributions;

    receive() external payable {
        require(block.timestamp < closes && raised + msg.value <= 1000 ether, "closed");
        contributions[msg.sender] += msg.value;
        raised += msg.value;
        mint(msg.sender, msg.value * rate);
        pay(owner, msg.value);
    }
}

contract RefundingCrowdfund {
    struct Pledge { address payable backer; uint256 amount; }
    Pledge[] public pledges;
    uint256 public refunded;
    uint256 public raised;
    uint256 public deadline = block.timestamp + 14 days;
    address payable public beneficiary = payable(msg.sender);

    function pledge() external payable {
        require(block.timestamp < deadline && msg.value > 0);
        pledges.push(Pledge(payable(msg.sender), msg.value));
        raised += msg.value;
    }

    function finish() external {
        require(block.timestamp >= deadline, "still open");
        if (raised >= 100 ether) return beneficiary.transfer(address(this).balance);
        while (refunded < pledges.length && gasleft() > 50_000) {
            Pledge memory p = pledges[refunded++];
            p.backer.transfer(p.amount);
        }
    }
}

contract Presale is Owned, Guarded {
    IToken public token;
    mapping(address => uint256) public paid;
    address[] public buyers;
    uint256 public total;
    bool public succeeded;
    bool public cancelled;

    function buy() external payable {
        require(!succeeded && !cancelled && msg.value >= 0.1 ether, "not open");
        if (paid[msg.sender] == 0) buyers.push(msg.sender);
        paid[msg.sender] += msg.value;
        total += msg.value;
    }

    function claim() external nonReentrant {
        uint256 amount = paid[msg.sender];
        paid[msg.sender] = 0;
        if (cancelled) return pay(msg.sender, amount);
        require(succeeded && token.transfer(msg.sender, amount * 20_000), "not yet");
    }

    function finalise(IToken sold) external onlyOwner {
        (token, succeeded) = (sold, true);
        pay(owner, total);
    }

    function cancel() external onlyOwner { cancelled = !succeeded; }
}

contract AffiliateSale is Token, Owned {
    mapping(bytes32 => address) public affiliates;
    mapping(address => uint256) public spent;

    function enrol(bytes32 code, address affiliate) external onlyOwner { affiliates[code] = affiliate; }

    function buy(bytes32 code) external payable {
        require(msg.value >= 0.01 ether, "minimum");
        spent[msg.sender] += msg.value;
        mint(msg.sender, msg.value * 800);
        if (affiliates[code] != address(0)) pay(affiliates[code], msg.value * 5 / 100);
        pay(owner, address(this).balance);
    }
}

contract CollectibleMint is Owned {
    mapping(uint256 => address) public ownerOf;
    mapping(address => uint256) public balanceOf;
    mapping(uint256 => address) public getApproved;
    uint256 public minted;
    uint256 public price = 0.08 ether;
    string public baseURI;

    event Transfer(address indexed from, address indexed to, uint256 indexed id);

    function mint(uint256 count) external payable {
        require(count <= 10 && minted + count <= 10_000 && msg.value >= price * count, "cannot mint");
        for (uint256 i; i < count; i++) {
            ownerOf[++minted] = msg.sender;
            emit Transfer(address(0), msg.sender, minted);
        }
        balanceOf[msg.sender] += count;
        if (msg.value > price * count) pay(msg.sender, msg.value - price * count);
    }

    function approve(address to, uint256 id) external {
        require(ownerOf[id] == msg.sender);
        getApproved[id] = to;
    }

    function transferFrom(address from, address to, uint256 id) external {
        require(ownerOf[id] == from && (msg.sender == from || msg.sender == getApproved[id]));
        delete getApproved[id];
        ownerOf[id] = to;
        balanceOf[from]--;
        balanceOf[to]++;
        emit Transfer(from, to, id);
    }

    function setBaseURI(string calldata uri) external onlyOwner { baseURI = uri; }

    function withdraw() external onlyOwner {
        pay(address(0xA11CE), address(this).balance * 15 / 100);
        pay(owner, address(this).balance);
    }
}

contract Marketplace is Owned, Guarded {
    struct Listing { address seller; IToken collection; uint256 id; uint256 price; address buyer; }
    mapping(uint256 => Listing) public listings;
    uint256 public count;
    uint256 public feeBps = 250;

    function list(IToken collection, uint256 id, uint256 price) external {
        listings[++count] = Listing(msg.sender, collection, id, price, address(0));
    }

    function cancel(uint256 number) external {
        require(listings[number].seller == msg.sender, "not yours");
        delete listings[number];
    }

    function buy(uint256 number) external payable nonReentrant {
        Listing storage l = listings[number];
        require(l.buyer == address(0) && msg.value == l.price, "not for sale");
        l.buyer = msg.sender;
        uint256 fee = msg.value * feeBps / 10_000;
        pay(owner, fee);
        pay(l.seller, msg.value - fee);
        l.collection.transferFrom(l.seller, msg.sender, l.id);
    }
}

contract EnglishAuction {
    address payable public seller = payable(msg.sender);
    address payable public leader;
    uint256 public bid;
    uint256 public ends = block.timestamp + 3 days;

    function raise() external payable {
        require(block.timestamp < ends && msg.value > bid + bid / 20, "too low or late");
        if (leader != address(0)) leader.transfer(bid);
        leader = payable(msg.sender);
        bid = msg.value;
    }

    function settle() external {
        require(block.timestamp >= ends, "still open");
        seller.transfer(address(this).balance);
    }
}

contract AuctionHouse is Owned {
    struct Lot { address seller; address bidder; uint256 bid; uint256 ends; bool settled; }
    Lot[] public lots;
    mapping(address => uint256) public returnable;

    function open(uint256 duration) external {
        lots.push(Lot(msg.sender, address(0), 0, block.timestamp + duration, false));
    }

    function bid(uint256 id) external payable {
        Lot storage lot = lots[id];
        require(block.timestamp < lot.ends && msg.value > lot.bid, "refused");
        returnable[lot.bidder] += lot.bid;
        (lot.bidder, lot.bid) = (msg.sender, msg.value);
    }

    function settle(uint256 id) external {
        Lot storage lot = lots[id];
        require(block.timestamp >= lot.ends && !lot.settled);
        lot.settled = true;
        pay(owner, lot.bid / 40);
        pay(lot.seller, lot.bid - lot.bid / 40);
    }

    function withdraw() external {
        uint256 amount = returnable[msg.sender];
        returnable[msg.sender] = 0;
        pay(msg.sender, amount);
    }
}

contract Subscriptions is Owned {
    mapping(address => uint256) public paidUntil;
    address[] public subscribers;
    uint256 public monthly = 0.01 ether;

    function subscribe() external payable {
        require(msg.value >= monthly, "one month at least");
        if (paidUntil[msg.sender] == 0) subscribers.push(msg.sender);
        uint256 from = paidUntil[msg.sender] > block.timestamp ? paidUntil[msg.sender] : block.timestamp;
        paidUntil[msg.sender] = from + msg.value * 30 days / monthly;
        pay(owner, msg.value);
    }

    function setPrice(uint256 price) external onlyOwner { monthly = price; }
}

contract Rentals {
    struct Room { address host; uint256 nightly; address guest; uint256 until; }
    Room[] public rooms;

    function offer(uint256 nightly) external { rooms.push(Room(msg.sender, nightly, address(0), 0)); }

    function book(uint256 id, uint256 nights) external payable {
        Room storage room = rooms[id];
        require(room.until < block.timestamp && msg.value == room.nightly * nights, "unavailable");
        room.guest = msg.sender;
        room.until = block.timestamp + nights * 1 days;
        payable(room.host).transfer(msg.value);
    }
}

contract RollingAuction is Owned, Guarded {
    struct Round { uint256 id; uint256 amount; uint64 ends; address payable bidder; }
    Round public round;
    mapping(uint256 => address) public winnerOf;
    uint8 public increment = 2;

    event Bid(uint256 indexed id, address bidder, uint256 amount);

    function bid() external payable nonReentrant {
        Round memory current = round;
        require(block.timestamp < current.ends, "expired");
        require(msg.value >= current.amount + current.amount * increment / 100, "raise more");
        if (current.bidder != address(0)) pay(current.bidder, current.amount);
        round.amount = msg.value;
        round.bidder = payable(msg.sender);
        if (current.ends - block.timestamp < 5 minutes) round.ends = uint64(block.timestamp + 5 minutes);
        emit Bid(current.id, msg.sender, msg.value);
    }

    function next() external nonReentrant {
        Round memory done = round;
        require(block.timestamp >= done.ends, "running");
        winnerOf[done.id] = done.bidder;
        round = Round(done.id + 1, 0, uint64(block.timestamp + 1 days), payable(0));
        pay(owner, done.amount);
    }
}

contract StandingOffers is Owned {
    struct Offer { address bidder; uint256 amount; }
    mapping(uint256 => Offer) public offers;
    mapping(uint256 => address) public holderOf;

    function issue(uint256 id, address to) external onlyOwner { holderOf[id] = to; }

    function offer(uint256 id) external payable {
        Offer memory beaten = offers[id];
        require(msg.value > beaten.amount, "too low");
        offers[id] = Offer(msg.sender, msg.value);
        if (beaten.amount > 0) pay(beaten.bidder, beaten.amount);
    }

    function accept(uint256 id) external {
        require(holderOf[id] == msg.sender, "not yours");
        Offer memory best = offers[id];
        delete offers[id];
        holderOf[id] = best.bidder;
        pay(owner, best.amount / 50);
        pay(msg.sender, best.amount - best.amount / 50);
    }
}

contract ResaleGallery is Owned {
    struct Work { address artist; address holder; uint256 ask; }
    Work[] public works;

    function create(uint256 ask) external { works.push(Work(msg.sender, msg.sender, ask)); }

    function offer(uint256 id, uint256 ask) external {
        require(works[id].holder == msg.sender, "not yours");
        works[id].ask = ask;
    }

    function buy(uint256 id) external payable {
        Work storage work = works[id];
        require(work.ask != 0 && msg.value >= work.ask, "not for sale");
        address seller = work.holder;
        (work.holder, work.ask) = (msg.sender, 0);
        pay(work.artist, msg.value / 10);
        pay(seller, msg.value * 9 / 10);
    }
}

contract Campaigns {
    struct Campaign { address payable creator; uint256 goal; uint256 raised; address[] donors; uint256[] gifts; }
    mapping(uint256 => Campaign) public campaigns;
    uint256 public count;

    function create(uint256 goal) external {
        Campaign storage c = campaigns[count++];
        (c.creator, c.goal) = (payable(msg.sender), goal);
    }

    function donate(uint256 id) external payable {
        Campaign storage c = campaigns[id];
        c.donors.push(msg.sender);
        c.gifts.push(msg.value);
        c.raised += msg.value;
        if (c.raised >= c.goal) {
            c.creator.transfer(c.raised);
            c.raised = 0;
        }
    }

    function abandon(uint256 id) external {
        Campaign storage c = campaigns[id];
        require(msg.sender == c.creator);
        for (uint256 i; i < c.donors.length; i++) pay(c.donors[i], c.gifts[i]);
        delete campaigns[id];
    }
}

contract SoftCapSale is Owned {
    address[] public investors;
    mapping(address => uint256) public invested;
    mapping(address => uint256) public allotted;
    uint256 public raised;
    uint256 public immutable ends = block.timestamp + 7 days;

    receive() external payable {
        require(block.timestamp < ends && msg.value >= 0.01 ether, "refused");
        if (invested[msg.sender] == 0) investors.push(msg.sender);
        invested[msg.sender] += msg.value;
        allotted[msg.sender] += msg.value * (raised < 10 ether ? 120 : 100) / 100;
        raised += msg.value;
        pay(owner, msg.value * 2 / 100);
    }

    function close() external {
        require(block.timestamp >= ends, "open");
        if (raised >= 50 ether) return pay(owner, address(this).balance);
        for (uint256 i; i < investors.length; i++) {
            uint256 amount = invested[investors[i]];
            invested[investors[i]] = 0;
            pay(investors[i], amount * 98 / 100);
        }
    }
}

contract Ticketing is Owned {
    address[] public attendees;
    mapping(address => uint256) public paid;
    uint256 public price = 0.05 ether;

    function register() external payable {
        require(msg.value >= price && attendees.length < 300, "sold out or underpaid");
        attendees.push(msg.sender);
        paid[msg.sender] = price;
        if (attendees.length % 100 == 0) price = price * 120 / 100;
        if (msg.value > paid[msg.sender]) pay(msg.sender, msg.value - paid[msg.sender]);
    }

    function callOff() external onlyOwner {
        while (attendees.length > 0) {
            address attendee = attendees[attendees.length - 1];
            attendees.pop();
            pay(attendee, paid[attendee]);
        }
    }

    function collect() external onlyOwner { pay(owner, address(this).balance); }
}

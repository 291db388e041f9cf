from benchmarks.replay import replayed


def test_a_real_block_is_simulated_and_only_its_fraud_is_stopped(data):
    decisions = list(replayed(data, every=25, first=14))
    assert sum(decision.changes is not None for decision in decisions) > 0.99 * len(decisions) > 50
    stopped = [decision.request.hash for decision in decisions if decision.action.stops]
    # Ether attached to `SecurityUpdate()`.
    assert stopped == ["0x940c641e7164c47063a641e366974ba5ed58265a3be6a63674ed620220119595"]

"""When blocks were made, for exports that give no times or do not name their chain."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chainsieve.chain.networks import BASE, ETHEREUM, OPTIMISM, Network

# These chains have made a block every two seconds exactly, since this block and time.
_STEADY_SINCE = {BASE.id: (0, 1_686_789_347), OPTIMISM.id: (105_235_063, 1_686_068_903)}

_SECONDS_PER_BLOCK = 12.07  # A slot is 12 s, and a few are missed.

# Mainnet block numbers and their Unix times, to the nearest few hours.
_LANDMARKS = np.array(
    [
        (0, 1_438_270_000),
        (1_000_000, 1_455_404_000),
        (2_000_000, 1_470_174_000),
        (3_000_000, 1_484_475_000),
        (3_500_000, 1_491_667_000),
        (4_000_000, 1_499_634_000),
        (4_500_000, 1_509_954_000),
        (5_000_000, 1_517_320_000),
        (6_000_000, 1_532_119_000),
        (7_000_000, 1_546_467_000),
        (7_500_000, 1_554_358_000),
        (9_000_000, 1_574_707_000),
        (9_500_000, 1_581_934_000),
        (12_000_000, 1_615_235_000),
        (15_000_000, 1_655_779_000),
        (15_500_000, 1_662_688_000),
        (19_000_000, 1_705_174_000),
        (22_000_000, 1_741_406_000),
        (25_500_000, 1_783_660_000),
    ]
)


def _estimate(blocks: NDArray[np.int64], network: Network) -> NDArray[np.float64]:
    if network.wrapped == ETHEREUM.wrapped:  # Mainnet, or a local fork of it.
        beyond = np.maximum(blocks - _LANDMARKS[-1, 0], 0) * _SECONDS_PER_BLOCK
        return np.asarray(np.interp(blocks, _LANDMARKS[:, 0], _LANDMARKS[:, 1]) + beyond)
    # With no landmark the dates are arbitrary, but the gaps between them hold.
    first, start = _STEADY_SINCE.get(network.id, (0, int(_LANDMARKS[0, 1])))
    return start + (blocks - first) * float(network.block_seconds)


def estimate_times(transfers: pl.DataFrame, network: Network = ETHEREUM) -> NDArray[np.int64]:
    """Each transfer's time, estimated from its block number where the source gave none."""
    times = transfers["time"]
    if times.null_count():
        estimates = _estimate(transfers["block"].fill_null(0).to_numpy(), network)
        times = times.fill_null(pl.Series(estimates.astype(np.int64)))
    return times.to_numpy()


def days_after_mainnet(block: int, time: int) -> float:
    """How long after Ethereum's block of the same number this one was made."""
    return float(time - _estimate(np.array([block]), ETHEREUM)[0]) / 86_400


def steady_chain(block: int, time: int) -> int | None:
    """The id of the chain whose block of this number is known to have just this time."""
    since = _STEADY_SINCE.items()
    return next((id_ for id_, (first, start) in since if time == start + 2 * (block - first)), None)

"""Features of a transaction graph. They use no labels, and nothing later than a row's own time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Column = NDArray[np.floating]

_DAMPING = 0.85
# Longer paths only identify the particular chain that a transaction lies on.
_HORIZON = 8


@dataclass(frozen=True, slots=True)
class Graph:
    """Who funds whom, as each transaction could see it at the end of its own time step."""

    parents: Any
    """Sparse 0/1 matrix: row i marks the transactions that i spends from."""
    children: Any
    """Row i marks the transactions that spend from i."""

    @classmethod
    def from_edges(
        cls, size: int, edges: NDArray[np.integer], times: NDArray[Any] | None = None
    ) -> Self:
        """Build it from (spent, spender) row numbers. Repeated edges count once, loops never."""

        def seen(viewer: NDArray[np.integer], other: NDArray[np.integer]) -> Any:
            visible = viewer != other
            if times is not None:
                visible &= times[other] <= times[viewer]
            marks = np.ones(np.count_nonzero(visible), dtype=np.float32)
            return csr_array((marks, (viewer[visible], other[visible])), (size, size)).sign()

        spent, spender = edges.T
        return cls(parents=seen(spender, spent), children=seen(spent, spender))

    @property
    def links(self) -> Any:
        """Row i marks its neighbours on both sides."""
        return self.parents + self.children

    def sides(self) -> dict[str, Any]:
        return {"parents": self.parents, "children": self.children}


def neighbour_means(graph: Graph, columns: Mapping[str, Column]) -> Iterator[tuple[str, Column]]:
    """Each column's mean over a row's parents, and over its children."""
    for side, links in graph.sides().items():
        for name, values in columns.items():
            # Rounded first, so that the result is the same whichever parser read the file.
            rounded = values.astype(np.float32).astype(np.float64)
            yield f"{side}_mean_{name}", _mean(links, rounded).astype(np.float32)


def structure(graph: Graph) -> Iterator[tuple[str, Column]]:
    """The shape of the graph around each row, as named columns."""
    degrees = {side: links.sum(axis=1) for side, links in graph.sides().items()}
    unbranched = (degrees["parents"] <= 1) & (degrees["children"] <= 1)
    for (side, links), opposite in zip(graph.sides().items(), reversed(degrees), strict=True):
        yield f"{side}_count", degrees[side]
        for other, degree in degrees.items():
            yield f"{side}_mean_{other}_count", _mean(links, degree)
            yield f"{side}_max_{other}_count", links.multiply(degree).max(axis=1).toarray()
        yield f"{side}_paths_2_hops", links @ degrees[side]
        yield f"{side}_paths_3_hops", links @ (links @ degrees[side])
        yield f"{side}_depth", _depth(links, True)
        yield f"{side}_unbranched_depth", _depth(links, unbranched)
        yield f"{side}_log_pagerank", _log_pagerank(links, degrees[opposite])


def _mean(links: Any, values: Column) -> Column:
    """Each row's mean over its neighbours' known values; NaN where there is none."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray((links @ np.where(known, values, 0)) / (links @ known))


def _depth(links: Any, allowed: NDArray[np.bool_] | bool) -> Column:
    """Hops on the longest path from each row through allowed rows, up to the horizon."""
    depth = np.zeros(links.shape[0])
    continues = np.ones(links.shape[0], dtype=bool)
    for _ in range(_HORIZON):
        continues = links @ (continues & allowed) > 0
        depth += continues
    return depth


def _log_pagerank(links: Any, shared_among: Column) -> Column:
    """PageRank within the horizon. It is not normalised, so the graph's size has no effect."""
    rank = np.ones(links.shape[0])
    for _ in range(_HORIZON):
        rank = 1 + _DAMPING * (links @ (rank / np.maximum(shared_among, 1)))
    return np.log(rank)

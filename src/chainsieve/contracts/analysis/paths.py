"""What holds on the way to each node of a control-flow graph."""

import numpy as np
from numpy.typing import NDArray

from chainsieve.kernels import kernel

Ints = NDArray[np.int64]

# Edges are in the order of their discovery, so compiled code settles in a few passes.
_MAX_PASSES = 24


@kernel(_nrt=False)
def _propagate(edges: Ints, tested: Ints, paths: Ints, succeeds: NDArray[np.bool_]) -> None:
    for _ in range(_MAX_PASSES):
        changed = False
        for edge in range(len(edges)):
            source, target, proved = edges[edge, 0], edges[edge, 1], edges[edge, 2]
            certain = paths[target, 0] & (paths[source, 0] | proved)
            changed |= certain != paths[target, 0]
            paths[target, 0] = certain
            for column in range(1, 4):
                added = proved if column == 1 else tested[source, column - 2]
                seen = paths[target, column] | paths[source, column] | added
                changed |= seen != paths[target, column]
                paths[target, column] = seen
            source, target = edges[len(edges) - 1 - edge, 0], edges[len(edges) - 1 - edge, 1]
            changed |= succeeds[target] and not succeeds[source]
            succeeds[source] |= succeeds[target]
        if not changed:
            return
    succeeds[:] = True  # It did not settle, so no node is known to be doomed.


def path_conditions(
    edges: Ints, tested: Ints, fails: NDArray[np.bool_]
) -> tuple[Ints, NDArray[np.bool_]]:
    """What holds on the way to each node, and whether a call can succeed from there.

    `edges` has rows of (from, to, proofs), and `tested` two bit sets a node. A row of the result
    has the proofs on every path, the proofs on any, and the two sets as tested on any.
    """
    paths = np.zeros((len(tested), 4), np.int64)
    paths[1:, 0] = -1
    succeeds = ~fails
    succeeds[edges[:, 0]] = False
    _propagate.sized(20 * len(edges))(edges, tested, paths, succeeds)
    return paths, succeeds


@kernel(_nrt=False)
def _mark_cycles(edges: Ints, room: Ints, in_loop: NDArray[np.bool_]) -> None:
    """Tarjan's strongly connected components, without recursion."""
    first_edge, next_edge, order, low = room[0], room[1], room[2], room[3]
    parent, unassigned = room[4], room[5]
    for edge in range(len(edges)):
        next_edge[edge] = first_edge[edges[edge, 0]]
        first_edge[edges[edge, 0]] = edge
    assigned = len(in_loop)
    node = count = held = 0
    while node >= 0:
        if order[node] < 0:
            order[node] = low[node] = count
            unassigned[held] = node
            count += 1
            held += 1
        edge = first_edge[node]
        if edge >= 0:
            target = edges[edge, 1]
            if order[target] < 0:
                parent[target] = node
                node = target
            else:
                in_loop[node] |= target == node
                low[node] = min(low[node], low[target])
                first_edge[node] = next_edge[edge]
            continue
        if low[node] == order[node]:
            several = unassigned[held - 1] != node
            while low[node] != assigned:
                held -= 1
                in_loop[unassigned[held]] |= several
                low[unassigned[held]] = assigned
        node = parent[node]


def nodes_in_loops(edges: Ints, node_count: int) -> NDArray[np.bool_]:
    """Which nodes lie on a cycle that can be reached from node 0."""
    in_loop = np.zeros(node_count, np.bool_)
    room = np.full((6, max(node_count, len(edges))), -1, np.int64)
    _mark_cycles.sized(5 * len(edges))(edges, room, in_loop)
    return in_loop

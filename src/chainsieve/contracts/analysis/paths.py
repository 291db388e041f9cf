"""What holds on the way to each node of a control-flow graph."""

import numpy as np
from numpy.typing import NDArray

from chainsieve.kernels import kernel

Ints = NDArray[np.int64]

# Edges are in the order of their discovery, so compiled code settles in a few passes.
_MAX_PASSES = 24


@kernel(_nrt=False)
def _propagate(edges: Ints, tested: Ints, facts: Ints, guards: Ints) -> None:
    for _ in range(_MAX_PASSES):
        changed = False
        for edge in range(len(edges)):
            source, target = edges[edge, 0], edges[edge, 1]
            certain = facts[target] & (facts[source] | edges[edge, 2])
            changed |= certain != facts[target]
            facts[target] = certain
            for column in range(guards.shape[1]):
                seen = guards[target, column] | guards[source, column] | tested[source, column]
                changed |= seen != guards[target, column]
                guards[target, column] = seen
        if not changed:
            return


def path_conditions(edges: Ints, tested: Ints) -> tuple[Ints, Ints]:
    """For each node, the facts proved on every path to it, and the bits tested on any.

    `edges` has rows of (from, to, facts); `tested` has one row of bit sets a node.
    """
    facts = np.full(len(tested), -1, np.int64)
    facts[0] = 0
    guards = np.zeros_like(tested)
    _propagate.sized(10 * len(edges))(edges, tested, facts, guards)
    return facts, guards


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

"""Look-ups of several steps each that share their round trips to the node."""

from collections.abc import Generator, Mapping, Sequence
from typing import Any, TypeVar

from chainsieve.errors import ServiceError
from chainsieve.sources.node import Call, Node, NodeError, Unavailable

K = TypeVar("K")
T = TypeVar("T")

Lookup = Generator[Sequence[Call], list[Any], T]
"""Yields calls, is sent their results with errors in their places, and returns its answer."""


def result_of(answer: Any) -> Any:
    """Raises the error that stands in a result's place."""
    if isinstance(answer, NodeError):
        raise answer
    return answer


def together(lookups: Sequence[Lookup[T]]) -> Lookup[list[T | ServiceError]]:
    """One look-up that runs these side by side. One that fails gives its error."""
    answers: dict[int, T | ServiceError] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(lookups)))
    while True:
        asked: dict[int, Sequence[Call]] = {}
        for index, reply in replies.items():
            try:
                asked[index] = lookups[index].send(reply)
            except StopIteration as end:
                answers[index] = end.value
            except ServiceError as error:
                answers[index] = error
            except (ValueError, TypeError, LookupError, AttributeError):
                answers[index] = Unavailable("the node's answer is malformed")
        if not asked:
            return [answers[index] for index in range(len(lookups))]
        results = iter((yield [call for calls in asked.values() for call in calls]))
        replies = {index: [next(results) for _ in calls] for index, calls in asked.items()}


def look_up(
    node: Node, lookups: Mapping[K, Lookup[T]], deadline: float | None = None
) -> dict[K, T | ServiceError]:
    """Each look-up's answer or error, in as many round trips as the longest takes."""
    running = together(list(lookups.values()))
    try:
        calls = next(running)
        while True:
            try:
                results = node.batch(calls, deadline=deadline)
            except NodeError as error:
                results = [error] * len(calls)
            calls = running.send(results)
    except StopIteration as end:
        return dict(zip(lookups, end.value, strict=True))

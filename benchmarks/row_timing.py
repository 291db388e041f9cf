"""Timing a scorer on a batch and on single rows."""

from benchmarks.harness import Figure, best_seconds


def timed(score, rows):
    """Seconds for the batch, and for a row. Rows vary, so that no branch can be memorised."""
    singles = [rows[index : index + 1] for index in range(200)]
    one = best_seconds(lambda: [score(single) for single in singles], repeats=3) / len(singles)
    return best_seconds(lambda: score(rows), repeats=3), one


def figures(work, count, ours, name, theirs):
    yield Figure(f"{work}, batch", count / ours[0], "rows/s", name, count / theirs[0])
    yield Figure(f"{work}, one row", 1e6 * ours[1], "µs", name, 1e6 * theirs[1])

"""Coordinate ascent, for the few parameters whose objective has no gradient."""

from collections.abc import Callable, Iterable, Mapping

_MAX_PASSES = 3


def maximize_by_coordinate(
    initial: Mapping[str, float],
    list_alternatives: Callable[[float], Iterable[float]],
    objective: Callable[[Mapping[str, float]], float],
) -> tuple[dict[str, float], float]:
    """Return the best parameters and their score. A value changes only if that strictly increases `objective`."""
    best = dict(initial)
    best_score = objective(best)
    for _ in range(_MAX_PASSES):
        previous_score = best_score
        for name in initial:
            for value in list_alternatives(best[name]):
                candidate = best | {name: value}
                if (score := objective(candidate)) > best_score:
                    best, best_score = candidate, score
        if best_score == previous_score:
            break
    return best, best_score

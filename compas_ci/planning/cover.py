"""The few slices that together reach all that the whole suite reaches."""

from collections.abc import Mapping

from compas_ci.model.result import Terms


def greedy_cover(hits: list[int], having: Mapping[str, int]) -> tuple[Terms, ...]:
    """`hits` has the inputs that reach each point, and `having` those that have each value.

    Of two slices that reach as much, the narrower one is taken: it gets there in fewer inputs.
    """
    left, cover = set(filter(None, hits)), list[Terms]()
    while left:
        reach = {value: [point for point in left if point & inputs] for value, inputs in having.items()}
        best = max(reach, key=lambda value: (len(reach[value]), -having[value].bit_count()), default=None)
        if best is None or not reach[best]:
            cover.append(())  # What is left needs no value at all.
            break
        cover.append((best,))
        left.difference_update(reach[best])
    return tuple(cover)

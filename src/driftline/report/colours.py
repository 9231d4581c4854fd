"""Each method's colour."""

from collections.abc import Mapping

# Okabe and Ito's colour-blind-safe palette, with grey for its faint yellow; then Tol's muted one.
COLOURS = ["#707070", "#56B4E9", "#E69F00", "#009E73", "#D55E00", "#000000", "#0072B2", "#CC79A7"]
COLOURS += ["#332288", "#999933", "#882255", "#44AA99", "#AA4499"]
COLOURS += ["#88CCEE", "#117733", "#CC3311", "#DDCC77", "#661100", "#8866DD"]
COLOURS += ["#B8860B", "#6699CC", "#004488", "#BB5566", "#228833"]


def free_colours(places: Mapping[str, int]) -> dict[str, int]:
    """For each method, that of its place in the registry or else the next that no other has."""
    taken: dict[str, int] = {}
    for name in sorted(places, key=places.__getitem__):
        onward = [(places[name] + step) % len(COLOURS) for step in range(len(COLOURS))]
        taken[name] = next((each for each in onward if each not in taken.values()), onward[0])
    return taken

"""Seeded random pipelines of every operation and dtype, with branches and odd shapes."""

import contextlib

import numpy as np
from graph_model import Graph, Unsuitable
from graph_stages import ANY_LENGTH, BY_PLUGIN, STAGES, between, pick, source
from graph_toolbox import BY_PLUGIN as TOOLBOX

LENGTHS = [1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 31, 32, 45, 64, 70, 100, 131]
LONG_LENGTHS = [256, 1000, 1009, 4096, 20_000, 65_536]


def random_shape(g):
    if g.rng.random() < 0.1:
        return (pick(g, 1, 2), pick(g, *LONG_LENGTHS))
    shape = [pick(g, *LENGTHS) for _ in range(pick(g, 0, *[1, 2, 2, 2, 3] * 4))]
    if len(shape) == 3:
        shape[0] = pick(g, 0, *[1, 2, 3] * 4)
    return tuple(shape)


def attempt(g, step, *arguments):
    """Returns the step's result, or None with the graph as it was."""
    saved = dict(g.inputs), list(g.stages), list(g.arrays)
    with contextlib.suppress(Unsuitable):
        return step(g, *arguments)
    g.inputs, g.stages, g.arrays = saved
    return None


def random_graph(seed, plugins):
    """Returns a graph and the arrays to write. Low seeds give the smallest graphs."""
    g = Graph(np.random.default_rng(seed))
    tables = [*BY_PLUGIN.items(), *TOOLBOX.items()]
    steps = STAGES + [step for name, own in tables if name in plugins for step in own]
    while (first := attempt(g, source, random_shape(g))) is None:
        pass
    latest = first
    while len(g.stages) < 3 + seed // 3 % 12:
        x = latest if between(g, 0, 3) else pick(g, first, *g.arrays)
        latest = attempt(g, pick(g, *(steps if x.known else ANY_LENGTH)), x) or latest
    read = {name for stage in g.stages for name in stage.get("in", [])}
    return g, [
        x for x in g.arrays if x is latest or g.rng.random() < (0.1 if x.id in read else 0.8)
    ]

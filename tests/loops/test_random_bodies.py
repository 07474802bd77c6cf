"""Any graph means the same inside a loop. CLWEAVE_LONG_TESTS=1 tries many more graphs."""

import numpy as np
import pytest
from chunks import cpu_devices, cut_into, long_test
from random_graphs import random_graph

PLUGINS = ["array", "fft", "matmul"]


@pytest.mark.parametrize("seed", [1, *(pytest.param(k, marks=long_test) for k in range(2, 120))])
def test_a_random_graph_gives_numpys_answer_at_each_step(clweave, seed):
    """The inputs are carried, so that no stage which reads one can move out of the loop."""
    graph, outputs = random_graph(seed, PLUGINS)
    # A sink cannot be inside a loop, and passes its first input on.
    body = [
        {"op": "map", "id": stage["id"], "in": stage["in"][0], "expr": "x"}
        if stage["op"] == "check"
        else stage
        for stage in graph.stages
    ]
    inputs = graph.inputs | {"count": np.int32(0)}
    outputs = [x for x in outputs if x.known]
    counting = [{"op": "map", "in": "count", "expr": "x + 1", "id": "more"}]
    counting += [{"op": "map", "expr": "x == 3", "id": "done"}]
    loop = {"op": "repeat", "id": "loop", "in": {name: name for name in inputs}}
    loop |= {"stages": body + counting, "next": loop["in"] | {"count": "more"}}
    loop |= {"times": 9, "until": "done"} if seed % 2 else {"times": 3}
    loop |= {"collect": [x.id for x in outputs]} if outputs else {}

    def check(*flags):
        ids = ["loop.count", *(f"loop.{x.id}" for x in outputs)]
        count, *stacks = clweave.run([loop], ids, flags, **inputs)
        assert count == 3
        for want, stack in zip(outputs, stacks, strict=True):
            assert len(stack) == 3
            for got in stack:
                want.assert_matches(np.asarray(got))

    check()
    cap = max(clweave.report["peak_device_bytes"] // 3, 2**18)
    check("--memory", cap)
    assert clweave.report["peak_device_bytes"] <= cap
    cut_into(clweave, 3)
    check(*(cpu_devices(clweave, 2) if seed % 3 == 0 else []))

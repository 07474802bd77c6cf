"""The shortest kernels that a compiler is known to get wrong; see docs/drivers.md."""

import numpy as np
from compare import assert_same

X = np.arange(1, 5, dtype=np.float32)


def in_one_group(clweave, body):
    source = f"""kernel void k(global const float* in, global float* out) {{
        const int i = get_local_id(0);
        {body}
    }}"""
    return clweave.run([{"op": "kernel", "source": source, "local": [len(X)]}], x=X)


def test_each_work_item_keeps_its_own_negated_value_across_a_barrier(clweave):
    body = """const float negated = -in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = negated;"""
    assert_same(in_one_group(clweave, body), -X)


def test_a_value_from_local_memory_outlasts_a_later_write_there(clweave):
    body = """local float shared[4];
        shared[i] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        const float mirrored = shared[3 - i];
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = mirrored;"""
    assert_same(in_one_group(clweave, body), X[::-1])

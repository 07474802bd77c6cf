"""A CPU's kernels keep their tiles on the stack, whose size is the user's choice."""

import resource

import numpy as np
import pytest
from chunks import needs_a_cpu
from compare import random_array, relative_error
from fftw import tolerance

ON_CPU = ["--devices", "cpu"]


def with_stack(kibibytes):
    return ["sh", "-c", f'ulimit -s {kibibytes} && exec "$@"', "sh"]


@pytest.fixture(autouse=True)
def on_a_cpu(clweave):
    needs_a_cpu(clweave)


def test_a_row_whose_two_copies_would_fill_the_stack(clweave):
    x = random_array((4, 65536), "complex64")
    got = clweave.run(["op: fft"], flags=ON_CPU, prefix=with_stack(1024), x=x)
    assert relative_error(got, np.fft.fft(x.astype(complex))) <= tolerance(65536, "float32")


def test_a_chain_of_long_rows_on_the_2_mib_that_threads_get_without_a_limit(clweave):
    has_no_limit = resource.getrlimit(resource.RLIMIT_STACK)[1] == resource.RLIM_INFINITY
    prefix = with_stack("unlimited" if has_no_limit else 2048)
    x = random_array((4, 32749))
    got = clweave.run(["op: fft", "op: ifft"], flags=ON_CPU, prefix=prefix, x=x)
    assert relative_error(got, x) <= 2 * tolerance(32749, "float32")


def test_a_tile_that_cannot_be_divided_is_refused_with_the_remedy(clweave):
    job = clweave.pipeline(["op: fft", "op: print"], x=random_array(32749, "complex64"))
    refusal = clweave("run", job, *ON_CPU, prefix=with_stack(1024), status=1).stderr
    assert "does not fit a stack of 1024 KiB" in refusal and "ulimit -s 8192" in refusal

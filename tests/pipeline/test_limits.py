"""Every stated limit, and input that is large but within them. A timeout catches a blow-up."""

import random
import re
import subprocess

import pytest
from pipeline_text import RAMP, shapes, stages, submit


def params(lines):
    return "params:\n" + "".join(f"  {line}\n" for line in lines)


def tenfold(item):
    return "[" + ", ".join([item] * 10) + "]"


def mapped(expression):
    return stages(RAMP, f"{{op: map, expr: '{expression}'}}")


CONSTANT = stages("{op: constant, values: $p0}")
PAST_A_LIMIT = {
    "file": (stages(RAMP) + "#" * 2**20, "larger than 1 MiB"),
    "stages": (stages(RAMP, *["{op: print}"] * 1000), "more than 1000 stages"),
    "inputs": (stages(RAMP, f"{{op: stack, in: [{'ramp, ' * 65}]}}"), "more than 64 inputs"),
    "brackets": ("[" * 100_000, "nested more than 32 deep"),
    "indented lists": ("- " * 100_000, "nested more than 32 deep"),
    "nested aliases": (
        params(["a0: &a0 1"] + [f"a{k + 1}: &a{k + 1} [*a{k}]" for k in range(40)]),
        "nested more than 32 deep",
    ),
    "alias nodes": (
        params(["a0: &a0 1"] + [f"a{k + 1}: &a{k + 1} {tenfold(f'*a{k}')}" for k in range(12)]),
        "more than 200000 nodes",
    ),
    "alias text": (params([f"a: &a {'x' * 100_000}", f"b: [{'*a, ' * 10_000}]"]), "2 MiB of text"),
    "parameter nodes": (
        params([f"p{k}: {tenfold(f'$p{k + 1}')}" for k in range(12)] + ["p12: 1"]) + CONSTANT,
        "more than 200000 nodes",
    ),
    "parameter text": (
        params([f"p{k}: {f'$p{k + 1}' * 10}" for k in range(12)] + [f"p12: {'1' * 99}"]) + CONSTANT,
        "2 MiB of text",
    ),
    "parameter keys": (
        params([f"a: &a {'x' * 400_000}", "m: {*a : 1}", f"p0: [{'$m, ' * 50_000}]"]) + CONSTANT,
        "2 MiB of text",
    ),
    "parameter chain": (
        params([f"p{k}: $p{k + 1}" for k in range(5000)]) + CONSTANT,
        "more than 32 others",
    ),
    "parentheses": (mapped("(" * 8000 + "x" + ")" * 8000), "nested more than 200 deep"),
    "signs": (mapped("-" * 16_000 + "x"), "nested more than 200 deep"),
    "sum": (mapped("x" + "+x" * 8000), "nested more than 200 deep"),
    "expression": (mapped("x" + " " * 16_384), "more than 16384 characters"),
    "power": (mapped("9 ** 9 ** 9 ** 9"), "reaches 2**126"),
    "rank": (stages(f"{{op: generate, shape: {tenfold('1')}, expr: i}}"), "the limit is 8"),
    "elements": (stages("{op: generate, shape: [2**40, 2**40], expr: i}"), "2^58 elements"),
    "options on one line": (
        stages("{op: print, " + ",".join(f"k{k}: 1" for k in range(80_000)) + "}"),
        "unknown option 'k0'",
    ),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(clweave, case):
    text, words = PAST_A_LIMIT[case]
    message = submit(clweave, text, status=2).stderr
    assert re.match(r"job.yaml:\d+:\d+: error: ", message)
    assert words in message
    assert len(message) < 1000


def test_an_endless_file_is_refused(clweave):
    assert "larger than 1 MiB" in clweave("check", "/dev/zero", status=2).stderr


def test_a_thousand_stages_on_one_long_line_are_accepted(clweave):
    slices = ", {op: slice, start: 0, stop: 4, step: 1, axis: 0}" * 999
    assert shapes(clweave, f"stages: [{RAMP}{slices}] #{'x' * 900_000}") == ["[4]"] * 1000


def test_a_long_list_and_a_deep_expression_are_accepted(clweave):
    assert shapes(clweave, stages(f"{{op: constant, values: [{'1, ' * 50_000}]}}")) == ["[50000]"]
    assert shapes(clweave, mapped("x" + "+x" * 199)) == ["[4]", "[4]"]


def test_a_mutated_pipeline_is_accepted_or_refused_with_a_place(clweave):
    text = "version: 1\nparams: {n: 64, axes: [0, -1]}\n" + stages(
        "&g {op: generate, shape: [2, $n], expr: 'sin(i1 * 2e-1) ** 2', id: a}",
        "{<<: *g, id: b, dtype: int16}",
        'op: map\n    in: {p: a, q: b.out}\n    expr: "where(p > 0, q // 3, ${n})"',
        "{op: frame, size: $n / 4, hop: 2**3}",
        "{op: fft, axes: $axes}",
        "{op: reduce, fn: mean, axis: -2}",
        "{op: write, path: out.npy}",
    )
    assert len(shapes(clweave, text)) == 6
    pieces = [*"{}[](),:-*&!|>'\"#$%?.\\\n\t 09é", "<<", "**", "1e99", "---", "~", "*g", "-1"]
    rng = random.Random(5)
    for _ in range(300):
        at = rng.randrange(len(text))
        mutant = text[:at] + rng.choice(pieces) * rng.randrange(3) + text[at + rng.randrange(4) :]
        (clweave.folder / "job.yaml").write_text(mutant)
        command = [clweave.program, "check", "job.yaml"]
        done = subprocess.run(command, cwd=clweave.folder, capture_output=True, timeout=60)
        placed = re.search(rb"^job.yaml:\d+:\d+: error: ", done.stderr, re.MULTILINE)
        assert done.returncode == (2 if placed else 0), mutant

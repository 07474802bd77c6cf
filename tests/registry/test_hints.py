"""A well-known name that clweave lacks is never answered with a look-alike."""

import json
import re

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("stage", "words"),
    [
        ("op: cumprod", "clweave lacks cumprod"),
        ("op: hfft", "clweave lacks hfft"),
        ("op: sosfilt_zi", "clweave lacks sosfilt_zi"),
        ("op: sqrt", "write {op: map, expr: sqrt(x)}"),
        ("op: hann", "write {op: window, kind: hann}"),
        ("op: apply_along_axis", "clweave lacks apply_along_axis"),
        ("op: fft2", "use fft with `axes`"),
        ("op: reduce, fn: nanmean", "clweave lacks it here, and has sum, mean"),
        ("op: reduce, fn: amax", "write max"),
        ("op: window, kind: barthann", "clweave lacks it here"),
        ("op: welch, window: kaiser_bessel_derived", "clweave lacks it here"),
        ("op: welch, nperseg: 4", "here it is 'size'"),
        ("op: frame, size: 4, noverlap: 2", "here it is 'hop', which is size - noverlap"),
        ("op: fft, axis: 0", "here it is 'axes'"),
        ("op: fft, s: 4", "fft lacks it, and has axes"),
        ("op: cumsum, dtype: int8", "cast the input first"),
        ("op: map, expr: asinh(x)", "write sign(x) * log1p("),
        ("op: map, expr: exp2(x)", "write 2 ** x"),
        ("op: map, expr: expi(x)", "expressions lack it"),
    ],
)
def test_a_name_of_numpy_or_scipy_gets_a_recipe_or_is_said_to_be_lacking(clweave, stage, words):
    message = clweave.refusal([stage], x=np.ones(512))
    assert words in message
    assert "did you mean" not in message
    assert "warning" not in message


def test_no_hint_denies_an_operation_or_points_to_one_that_is_absent(clweave):
    ours = {operation["name"] for operation in json.loads(clweave("ops", "--json").stdout)}
    for file in clweave.root.glob("plugins/*/hints.yaml"):
        section = re.split(r"^\w+:$", file.read_text(), flags=re.MULTILINE)[1]
        advice, _, lacking = section.partition("lacking:")
        keys = " ".join(re.findall(r"^  ([\w ]+):", advice, re.MULTILINE))
        assert set((keys + lacking).split()) & ours == set(), file
        assert set(re.findall(r"(?:\buse|\{op:) (\w+)", advice)) - ours == set(), file


def test_a_plugin_folder_brings_its_own_hints_and_a_bad_file_is_named(clweave):
    hints = clweave.folder / "mine" / "hints"
    hints.mkdir(parents=True)
    (hints / "good.yaml").write_text("operations: {wiener frames: use my_NAME}")
    (hints / "bad.yaml").write_text("operations: [frames]")
    for name in ("frames", "wiener"):
        job = clweave.pipeline([f"op: {name}"], x=np.ones(8))
        message = clweave("check", job, "--plugin-path", "mine", status=2).stderr
        assert f"unknown operation '{name}'; use my_{name}" in message
        assert "bad.yaml:1:13: warning: hints are written as in" in message

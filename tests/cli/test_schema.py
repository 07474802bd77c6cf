"""`clweave schema`, judged by an independent validator and by `clweave check`."""

import json

import pytest
import yaml
from outside_plugins import use
from pipeline_text import RAMP, stages, submit

jsonschema = pytest.importorskip("jsonschema")

LOOP = "times: 2, next: {u: u}"


def validator(clweave):
    return jsonschema.Draft7Validator(json.loads(clweave("schema").stdout))


def test_the_schema_is_draft_7_and_accepts_every_shipped_pipeline(clweave):
    judge = validator(clweave)
    judge.check_schema(judge.schema)
    files = [*clweave.root.glob("pipelines/*.yaml")]
    assert len(files) > 10
    files += clweave.root.glob("plugins/library/*.yaml")
    for file in files:
        judge.validate(yaml.safe_load(file.read_text()))


@pytest.mark.parametrize(
    ("valid", "stage"),
    [
        (True, "{op: frame, size: 2, hop: 4 // 2}"),
        (True, "{op: window, kind: $kind, symmetric: true}"),
        (True, "{op: $op, in: ramp}"),
        (True, "{op: map, in: {a: ramp}, expr: 1}"),
        (True, "{op: reshape, shape: [2, -1]}"),
        (True, "{op: matmul, in: [ramp, ramp], transpose_a: false}"),
        (True, "{op: matmul, in: [ramp, ramp], transpose_a: False}"),
        (True, "{op: constant, values: [[1, 2j], [true, 0.5]], dtype: complex64}"),
        (True, "{op: softclip, level: 0.5}"),
        (True, "{op: kernel, source: 'kernel void k(T* x, T* y) {}', defines: {T: float}}"),
        (True, "{op: welch, size: n // 2, detrend: false}"),
        (True, f"{{op: repeat, in: {{u: ramp}}, {LOOP}, stages: [{{op: window}}]}}"),
        (True, "{op: own, k: [1]}\ndefine: {own: {params: {k: {}}, stages: [{op: fft}]}}"),
        (True, "{op: welch, k: 1}\ndefine: {welch: {params: {k: 0}, stages: [{op: fft}]}}"),
        (False, "{op: welch, scaling: dense}"),
        (False, f"{{op: repeat, in: ramp, {LOOP}, stages: [{{op: window}}]}}"),
        (False, f"{{op: repeat, in: {{u: ramp}}, {LOOP}, stages: [{{op: frame}}]}}"),
        (False, "{op: own}\ndefine: {own: {stages: [{op: frame}]}}"),
        (False, "{op: own}\ndefine: {own: {input: x, stages: [{op: fft}]}}"),
        (False, "{op: write, path: a.csv, header: {a: b}}"),
        (False, "{op: softclip, level: 0}"),
        (False, "{op: fram, size: 2}"),
        (False, "{size: 2}"),
        (False, "{op: frame}"),
        (False, "{op: frame, size: 2, hopp: 1}"),
        (False, "{op: frame, size: 0}"),
        (False, "{op: frame, size: 1.5}"),
        (False, "{op: frame, size: [2]}"),
        (False, "{op: window, kind: han}"),
        (False, "{op: window, symmetric: 3}"),
        (False, "{op: cast, dtype: bfloat16}"),
        (False, "{op: rfft, in: {x: ramp}}"),
        (False, "{op: random, shape: 4, in: ramp}"),
        (False, "{op: print}\nstagse: []"),
        (False, "{op: print}\nversion: 2"),
    ],
)
def test_the_schema_and_check_agree(clweave, valid, stage):
    use(clweave, "softclip")
    text = "params: {kind: hann, op: fft}\n" + stages(RAMP, stage)
    submit(clweave, text, status=0 if valid else 2)
    assert validator(clweave).is_valid(yaml.safe_load(text)) == valid

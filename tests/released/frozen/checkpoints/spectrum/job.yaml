stages:
  - {op: read, path: input.raw, dtype: float32}
  - {op: frame, size: 256, hop: 128}
  - {op: window}
  - {op: rfft}
  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: mean, axis: -2}
  - {op: write, path: out.npy}

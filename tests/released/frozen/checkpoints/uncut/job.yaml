stages:
  - {op: read, path: input.raw, dtype: float32, shape: [-1, 64]}
  - {op: rfft, id: bins}
  - {op: write, path: out.npy}
  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: mean, axis: 0}
  - {op: write, path: power.raw}

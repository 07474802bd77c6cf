stages:
  - {op: read, path: input.raw, dtype: float32, shape: [-1, 64]}
  - {op: reduce, fn: sum, axis: 0}
  - {op: write, path: out.npy}

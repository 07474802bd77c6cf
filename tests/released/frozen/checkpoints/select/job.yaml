stages:
  - {op: read, path: input.raw, dtype: float32, id: x}
  - {op: map, expr: x > 0.5, id: high}
  - {op: select, in: [x, high]}
  - {op: map, expr: x * x - 1}
  - {op: cumsum}
  - {op: write, path: out.npy}

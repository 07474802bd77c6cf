stages:
  - {op: read, path: letters.raw, dtype: uint8, rate: 8000}
  - {op: map, expr: x - 32}
  - {op: write, path: capitals.raw}

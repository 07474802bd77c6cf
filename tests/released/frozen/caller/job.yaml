params: {gain: 1}
stages:
  - {op: read, path: absent.npy, id: x}
  - {op: map, expr: $gain * x, id: scaled}
  - {op: mulaw, mu: 100, id: compressed}

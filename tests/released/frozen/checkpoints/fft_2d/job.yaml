stages:
  - {op: read, path: input.raw, dtype: complex64, shape: [48, 64]}
  - {op: fft, axes: [0, 1]}
  - {op: write, path: out.npy}

stages:
  - {op: read, path: input.raw, dtype: complex64, shape: [-1, 64]}
  - {op: fft}
  - {op: write, path: out.npy}

stages:
  - {op: read, path: input.raw, dtype: complex64}
  - {op: fft}
  - {op: write, path: out.npy}

description: Transforms the ramp 0, 1, 2, ... and back in double precision, and checks the result.
params: {size: 1024}
stages:
  - {op: generate, shape: $size, expr: i, dtype: float64, id: ramp}
  - {op: fft}
  - {op: ifft, id: back}
  - {op: check, in: [back, ramp], tolerance: 2e-15}

description: Prints the Fourier transform of eight numbers, and checks it against the exact answer.
stages:
  - {op: constant, values: [2.5, 9, -3, 5, 10, 4, 1, 7]}
  - {op: fft, id: spectrum}
  - {op: print, label: spectrum}
  - op: constant
    id: exact
    dtype: complex128
    values:
      - 35.5
      - -7.5 + 7 / 2**0.5 + (4 - 3 / 2**0.5) * 1j
      - 14.5 - 1j
      - -7.5 - 7 / 2**0.5 - (4 + 3 / 2**0.5) * 1j
      - -14.5
      - -7.5 - 7 / 2**0.5 + (4 + 3 / 2**0.5) * 1j
      - 14.5 + 1j
      - -7.5 + 7 / 2**0.5 - (4 - 3 / 2**0.5) * 1j
  - {op: check, in: [spectrum, exact], tolerance: 1e-6}

description: >
  Sends each row of a complex field along an optical fibre, by the split-step Fourier method for the
  nonlinear Schrödinger equation du/dz = -j beta2 / 2 d²u/dt² + j gamma |u|² u. Samples are `dt`
  apart, and the field is periodic. The defaults keep the soliton sech(t) as it is.
params: {input: field.npy, dt: 0.05, beta2: -1, gamma: 1, length: 1, steps: 1000, output: end.npy}
stages:
  - {op: read, path: $input}
  - {op: cast, dtype: complex64, id: start}

  # What dispersion does to each frequency in one step. One row's transform gives the frequencies.
  - {op: reshape, shape: [-1, n]}
  - {op: slice, axis: 0, index: 0}
  - {op: units, rate: 1 / $dt}
  - {op: fft}
  - {op: map, expr: exp(0.5j * $beta2 * (2 * pi * coord)**2 * $length / $steps), id: dispersion}

  - op: repeat
    in: {u: start}
    times: $steps
    stages:
      - {op: fft, id: spectrum}
      - {op: map, in: [spectrum, dispersion], expr: x * y}
      - {op: ifft}
      - {op: map, expr: x * exp(1j * $gamma * $length / $steps * abs2(x)), id: v}
    next: {u: v}
  - {op: write, path: $output}

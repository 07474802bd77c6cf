description: >
  Finds targets in a pulsed radar's echoes, which are complex [pulses, samples]. Each pulse is a chirp
  of `length` samples that sweeps the share `sweep` of the band. Writes the map of power, as [Doppler,
  range], and a table with a row for each target: its Doppler bin and its delay in samples. A target at
  rest lies in the bin pulses // 2.
params:
  input: echoes.npy
  length: 64
  sweep: 0.8
  pfa: 1e-8
  output: range_doppler.npy
  targets: ${output.dir}/${output.stem}_targets.csv
stages:
  - op: generate
    id: chirp
    shape: $length
    dtype: complex64
    expr: exp(1j * pi * $sweep * (i - n0 / 2) ** 2 / n0)
  - {op: read, path: $input, id: echoes}
  - {op: correlate, in: [echoes, chirp], mode: valid}
  - {op: window, axis: 0}
  - {op: fft, axes: 0}
  - {op: fftshift, axes: 0}
  - {op: map, expr: abs2(x), id: power}
  - {op: write, path: $output}

  # A target stands out from its neighbours in range, and is the highest of the cells that it fills.
  - {op: cfar, guard: 2, train: 16, pfa: $pfa, id: above}
  - {op: maximum_filter, in: power, size: [3, 3], id: highest}
  - {op: map, in: [above, power, highest], expr: x & (y == z)}
  - {op: argwhere}
  - {op: write, path: $targets}

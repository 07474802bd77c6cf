description: >
  An MVDR (Capon) beamformer on a simulated line of sensors, half a wavelength apart. It tells apart
  two waves that lie within the width of one ordinary beam. Writes and draws the power by bearing,
  from -90 to 90 degrees in steps of one. Replace the first two stages with a `read` of complex
  [sensors, snapshots] for a recording; axes before those, such as frequency bins, are a batch.
params:
  sensors: 16
  snapshots: 4096
  bearing: 20
  other_bearing: 25
  loading: 1e-3 # added to the covariance's diagonal, so that it is never singular
  output: mvdr.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - {op: random, shape: [$sensors, $snapshots], dtype: complex64}
  - op: map
    id: waves
    expr: >
      0.1 * x + exp(1j * pi * (0.20 * i1 + i0 * sin($bearing * pi / 180)))
      + 0.5 * exp(1j * pi * (0.34 * i1 + i0 * sin($other_bearing * pi / 180)))

  - {op: matmul, in: [waves, waves], transpose_b: conj, alpha: 1 / n, id: covariance}
  - {op: generate, shape: [$sensors, $sensors], expr: $loading * (i0 == i1), id: loading}
  - {op: map, in: [covariance, loading], expr: x + y, id: loaded}
  - op: generate
    id: steering # [sensors, bearings]
    shape: [$sensors, 181]
    dtype: complex64
    expr: exp(1j * pi * i0 * sin((i1 - 90) * pi / 180))

  # The power from a steering vector s is 1 / (conj(s) @ inv(covariance) @ s).
  - {op: solve, in: [loaded, steering], id: weights}
  - {op: map, in: [steering, weights], expr: real(conj(x) * y)}
  - {op: reduce, axis: -2}
  - {op: map, expr: 1 / x}
  - {op: write, path: $output}
  - {op: plot, path: $picture, scale: db, xspan: [-90, 90], xlabel: Bearing (degrees), ylabel: Power}

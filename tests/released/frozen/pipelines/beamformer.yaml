description: >
  A frequency-domain beamformer on a simulated line of sensors, half a wavelength apart at the
  Nyquist frequency. Writes and draws the power by frequency bin and bearing, from -90 to 90 degrees
  in steps of one, and prints the strongest bearing. Replace the first three stages with a `read` of
  [sensors, samples] for a recording.
params:
  sensors: 32
  samples: 16384
  size: 256
  bearing: 25
  other_bearing: -40
  output: beams.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  # A wave from the angle t reaches sensor s with a lead of s * sin(t) samples.
  - op: generate
    id: waves
    shape: [$sensors, $samples]
    expr: >
      sin(2 * pi * 0.375 * (i1 + i0 * sin($bearing * pi / 180)))
      + 0.5 * sin(2 * pi * 0.25 * (i1 + i0 * sin($other_bearing * pi / 180)))
  - {op: random, shape: [$sensors, $samples], id: noise}
  - {op: map, in: [waves, noise], expr: x + y}

  - {op: frame, size: $size, hop: $size / 2}
  - {op: window, kind: hann}
  - {op: rfft, norm: forward}
  - {op: transpose, axes: [2, 0, 1], id: spectra} # [bins, sensors, frames]

  - op: generate
    id: steering # [bins, sensors, bearings]
    shape: [$size / 2 + 1, $sensors, 181]
    dtype: complex64
    expr: exp(2j * pi * i0 / $size * i1 * sin((i2 - 90) * pi / 180))
  - {op: matmul, in: [steering, spectra], transpose_a: conj, alpha: 1 / $sensors}
  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: mean, axis: -1}
  - {op: write, path: $output}
  - op: plot
    path: $picture
    kind: heatmap
    scale: db
    xspan: [-90, 90]
    xlabel: Bearing (degrees)
    yspan: [0, 0.5]
    ylabel: Frequency (cycles/sample)
    zlabel: Power
  - {op: reduce, fn: sum, axis: 0}
  - {op: reduce, fn: argmax}
  - {op: map, expr: x - 90}
  - {op: print, label: strongest bearing in degrees}

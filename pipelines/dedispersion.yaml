description: >
  Searches a radio filterbank, [channels, samples] with the highest frequency first, for dispersed
  pulses. Channels with interference are found by medians and left out. Writes and draws the sum of
  the others, in units of one channel's noise, for each trial dispersion measure and arrival time.
  A sweep that passes the recording's end goes on from its start.
params:
  input: filterbank.npy
  channels: 256
  top: 1500 # the first channel's frequency, in MHz
  spacing: 1 # between channels, in MHz
  rate: 1000 # samples a second
  trials: 200
  step: 5 # between trial dispersion measures, in pc/cm^3, from 0
  limit: 1.5 # a channel whose noise is so many times the typical one is left out
  output: dedispersed.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - {op: read, path: $input, rate: $rate, id: power}

  # Medians ignore the pulses. The standard deviation of noise is 1.4826 times its `spread`.
  - {op: reduce, fn: median, axis: -1, keepdims: true, id: level}
  - {op: map, in: [power, level], expr: abs(x - y)}
  - {op: reduce, fn: median, axis: -1, keepdims: true, id: spread}
  - {op: reduce, fn: median, id: typical}
  - op: map
    in: {x: power, level: level, spread: spread, typical: typical}
    expr: where((spread > 0) & (spread < $limit * typical), (x - level) / (1.4826 * spread), 0)
  - {op: reshape, shape: [1, $channels, n], id: clean}

  - op: generate
    id: delays # in samples, after the first channel
    shape: [$trials, $channels, 1]
    dtype: int32
    expr: round(4148.808 * $step * i0 * $rate * (1 / ($top - $spacing * i1) ** 2 - 1 / $top ** 2))

  # These three stages are one kernel, so [trials, channels, samples] is never stored.
  - {op: map, in: [delays, clean], expr: (x + i2) % n2, id: times}
  - {op: take_along_axis, in: [clean, times]}
  - {op: reduce, axis: 1}
  - {op: write, path: $output}
  - {op: plot, path: $picture, kind: heatmap, ylabel: Trial}

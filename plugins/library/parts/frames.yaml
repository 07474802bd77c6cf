description: >
  What the library's definitions share. Pipelines do not see these. Several are definitions of their
  own because a default measures their input, and so can give `generate` a length.
define:
  remove_trend:
    description: Takes a trend from the last axis.
    params: {type: {choices: [constant, linear, false]}, length: n}
    stages:
      # `type` picks a stage by its id, and the others are not run.
      - {op: require, that: $length > 0, message: the signal is empty, id: false}
      - {op: reduce, fn: mean, axis: -1, keepdims: true, id: mean}
      - {op: map, in: [false, mean], expr: x - y, id: constant}
      # The distance from the middle, in two parts that float32 holds exactly at any length.
      - {op: generate, shape: $length, expr: (i + (2048 - n0 // 2)) & -4096, id: far}
      - {op: generate, shape: $length, expr: ((i + (2048 - n0 // 2)) & 4095) + ((1 - n0 % 2) / 2 - 2048), id: near}
      # The length likewise, so that the slope's divisor has the precision of the data.
      - {op: generate, shape: $length, expr: "complex(n0 & -4096, n0 & 4095)", dtype: complex64}
      - {op: slice, stop: 1, id: parts}
      - {op: map, in: [constant, far, near], expr: x * y + x * z}
      - {op: reduce, fn: mean, axis: -1, keepdims: true, id: moment}
      - op: map
        in: [moment, parts]
        expr: x * (12 / max((where(true, real(y), real(x)) + imag(y)) ** 2 - 1, 1))
        id: slope
      - op: map
        in: {x: constant, slope: slope, far: far, near: near}
        expr: x - (slope * far + slope * near)
        id: linear
    outputs: {out: $type}

  signal_along:
    description: Moves `axis` to the end, gives it the rate unless that is 0, and warns if it is short.
    params: {axis: {}, rate: {}, size: {}}
    stages:
      - {op: moveaxis, source: $axis, destination: -1}
      - {op: units, rate: $rate}
      - {op: require, that: most_n > 0, message: the signal is empty}
      - op: require
        that: most_n >= $size
        warn: true
        message: the signal is shorter than a frame of $size, so the frames shrink to its length

  padded_like:
    description: Lengthens x with zeros to the length of `other`, where both are known.
    inputs: [other, x]
    params: {length: most_n}
    stages:
      - {op: pad, in: x, after: "where(max($length, most_n) < 2 ** 58, max($length - most_n, 0), 0)"}

  spectra_of_frames:
    description: The scaled spectrum of each frame; half of it for real data.
    params: &tapering {window: {}, beta: {}, alpha: {}, scaling: {}, detrend: {}}
    stages:
      - {op: remove_trend, type: $detrend}
      - {op: window, kind: $window, beta: $beta, alpha: $alpha, scaling: $scaling}
      - {op: fft, onesided: true}

  pad_to_frames:
    description: Adds zeros so that the first frame centres on the first sample, and the last is whole.
    params: {size: {}, hop: {}}
    stages:
      - {op: pad, before: $size // 2, after: "$size // 2 + min($hop, $size) - 1"}

  count_mirrors:
    description: >
      In half a spectrum, each bin but the first, and the last of an even size, also stands for its
      mirror image.
    params: {size: {}, bins: n}
    stages:
      - op: generate
        shape: $bins
        expr: where(($bins == $size) | (i == 0) | (2 * i == $size), 1, 2)
        id: sides
      - {op: map, in: [x, sides], expr: x * y}

  power_of_frames:
    description: The mean power of `frames` real frames, from that of as many as `counted` is long.
    inputs: [counted, x]
    params: {frames: {}, pairs: most_n}
    stages:
      - {op: unpair_power, in: x, frames: $frames, pairs: $pairs}

  mean_power:
    params:
      <<: *tapering
      size: {}
      hop: {}
      frames: where(most_n < 2 ** 58, (most_n - $size) // $hop + 1, most_n)
    stages:
      - &frames {op: frame, size: $size, hop: $hop}
      # Pairs are faster, where they fit on a GPU's chip and are worth one more launch.
      - op: pair_frames
        when: min(8192 - $size, min($frames - 256, 2 ** 57 - $frames)) >= 0
        id: pairs
      - &spectra
        {op: spectra_of_frames, window: $window, beta: $beta, alpha: $alpha, scaling: $scaling,
         detrend: $detrend}
      - {op: map, expr: abs2(x)}
      - {op: reduce, fn: mean, axis: -2, id: power}
      - {op: moveaxis, in: pairs, source: -2, destination: -1, id: counted}
      - {op: power_of_frames, in: [counted, power], frames: $frames}
      - {op: count_mirrors, size: $size}

  mean_cross_power:
    inputs: [x, y]
    params: &estimate {<<: *tapering, size: {}, hop: {}}
    stages:
      - {<<: *frames, in: x}
      - {<<: *spectra, id: first}
      - {<<: *frames, in: y}
      - {<<: *spectra, id: second}
      - {op: map, in: [first, second], expr: conj(x) * y}
      - {op: reduce, fn: mean, axis: -2}
      - {op: count_mirrors, size: $size}

  centred_spectra:
    params: *estimate
    stages:
      - {op: pad_to_frames, size: $size, hop: $hop}
      - *frames
      - *spectra
      - {op: units, axis: -2, start: 0}

  quarter_turn:
    description: Delays each frequency of x along `axis` by a quarter of its period.
    inputs: [measured, x]
    params: {axis: {}, length: n}
    stages:
      - {op: rfft, in: x, axes: $axis}
      # irfft ignores the imaginary parts of the end bins, and so drops those bins.
      - {op: map, expr: "complex(imag(x), -real(x))"}
      - {op: irfft, axes: $axis, n: $length}

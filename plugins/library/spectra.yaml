description: Estimates of spectra.
define:
  welch:
    description: >
      Estimates the power spectrum of a real signal along its last axis, as scipy.signal.welch.
      The frequencies are the axis's unit. The signal must hold at least one frame.
    params:
      size: {default: 256, help: "Samples in a frame; SciPy's `nperseg`"}
      hop:
        default: $size - $size // 2
        help: Samples from one frame's start to the next; `size` less SciPy's `noverlap`
      window: {default: hann, help: A `kind` of the operation `window`}
      scaling:
        default: density
        choices: [density, spectrum]
        help: Power for each hertz, by the input's rate (SciPy's `fs`) or else 1; or a tone's power
      detrend:
        default: constant
        choices: [constant, linear, false]
        help: What to take from each frame, its mean, its best line, or nothing
    stages:
      # `detrend` and `scaling` each pick a stage by its id, and the others are not run.
      - {op: frame, size: $size, hop: $hop, id: false}
      - {op: reduce, fn: mean, axis: -1, keepdims: true, id: mean}
      - {op: map, in: [false, mean], expr: x - y, id: constant}
      - {op: generate, shape: $size, expr: i - (n0 - 1) / 2, id: offset}
      - {op: map, in: [constant, offset], expr: "x * y * (12 / max($size ** 2 - 1, 1))"}
      - {op: reduce, fn: mean, axis: -1, keepdims: true, id: slope}
      - {op: map, in: [constant, slope, offset], expr: x - y * z, id: linear}
      - {op: window, in: $detrend, kind: $window}
      - {op: rfft}
      - {op: map, expr: abs2(x)}
      - {op: reduce, fn: mean, axis: -2, id: power}
      # The window alone, in the precision of the data.
      - {op: slice, stop: 1, id: sample}
      - {op: generate, shape: $size, expr: 1, dtype: bool, id: ones}
      - {op: map, in: [sample, ones], expr: "where(y, 1, x)"}
      - {op: window, kind: $window, id: taper}
      - {op: map, expr: x * x * rate}
      - {op: reduce, axis: -1, keepdims: true, id: density}
      - {op: reduce, in: taper, axis: -1, keepdims: true}
      - {op: map, expr: x * x, id: spectrum}
      # Each bin but the first, and the last of an even size, also stands for its mirror image.
      - op: generate
        shape: $size // 2 + 1
        expr: where((i == 0) | (2 * i == $size), 1, 2)
        id: sides
      - {op: map, in: [power, sides, $scaling], expr: x * y / z}

description: Analytic signals, trends and detection.
import: [parts/frames.yaml]
define:
  hilbert:
    description: >
      The analytic signal of real data, as scipy.signal.hilbert. Its magnitude is the envelope.
    params:
      axis: {default: -1, help: The axis of time}
    stages:
      - {op: moveaxis, source: $axis, destination: -1, id: measured}
      - {op: quarter_turn, in: [measured, x], axis: $axis, id: turned}
      - {op: map, in: [x, turned], expr: "complex(x, y)"}

  detrend:
    description: Subtracts the best line or the mean, as scipy.signal.detrend.
    params:
      type: {default: linear, choices: [linear, constant], help: What to subtract}
      axis: {default: -1, help: The axis of time}
    stages:
      - {op: moveaxis, source: $axis, destination: -1}
      - {op: remove_trend, type: $type}
      - {op: moveaxis, source: -1, destination: $axis}

  cfar:
    description: >
      Marks the cells of power that exceed the mean of their neighbours, by the factor that gives
      exponential noise the false-alarm probability `pfa`. Near an end, it uses the neighbours that
      exist, and the factor for so many.
    params:
      guard: {default: 2, help: "Cells to skip on each side, into which a target may spill"}
      train: {default: 16, help: "Cells to average on each side, beyond those"}
      pfa: {default: 1e-6, help: The probability that noise alone marks a cell}
      axis: {default: -1, help: The axis along which the neighbours lie}
    stages:
      - {op: require, that: "min($pfa, 1 - $pfa) > 0", message: pfa must lie between 0 and 1}
      - op: require
        that: min($guard, $train - 1) >= 0
        message: guard must be at least 0, and train at least 1
      - {op: require, that: $guard % 1 + $train % 1 == 0, message: guard and train must be integers}
      # One convolution sums the power in the real part, and counts the cells in the imaginary.
      - {op: map, expr: "complex(x, 1)", id: cells}
      - op: generate
        shape: 2 * ($guard + $train) + 1
        expr: abs(i - n0 // 2) > $guard
        id: neighbours
      - {op: convolve, in: [cells, neighbours], axes: $axis, mode: same, method: direct, id: sums}
      - {op: map, in: [cells, sums], expr: real(x) > real(y) * expm1(-log($pfa) / imag(y))}

description: >
  Recovers the message from complex baseband FM, where a shift of `deviation` Hz gives 1. It is
  filtered with scipy.signal.firwin(taps, 1 / decimation), and keeps one sample in `decimation`.
params:
  {input: iq.npy, rate: 240000, deviation: 75000, decimation: 5, taps: 101, output: message.npy}
stages:
  # A cutoff must lie below the Nyquist frequency, even with a decimation of 1.
  - {op: firwin, taps: $taps, cutoff: (1 - 1e-12) / $decimation, rate: 2}
  - {op: cast, dtype: float32, id: taps}

  - {op: read, path: $input, rate: $rate, id: iq}
  - {op: slice, in: iq, start: 1, id: now}
  - {op: slice, in: iq, stop: -1, id: before}
  - op: map
    id: shift
    in: [now, before]
    expr: angle(x * conj(y)) * ($rate / (2 * pi * $deviation))
  - {op: convolve, in: [shift, taps], mode: same}
  - {op: slice, step: $decimation}
  - {op: write, path: $output}

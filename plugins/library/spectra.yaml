description: Estimates of spectra, and short-time transforms.
import: [parts/frames.yaml]
define:
  welch:
    description: >
      Estimates the power spectrum, as scipy.signal.welch: one-sided for real data, and two-sided
      for complex. The frequencies are the axis's unit.
    params: &estimate
      size: &size {default: 256, help: "Samples in a frame; SciPy's `nperseg`"}
      hop: &hop
        default: $size - $size // 2
        help: Samples from one frame's start to the next; `size` less SciPy's `noverlap`
      window: &window {default: hann, help: A `kind` of the operation `window`}
      beta: &beta {default: 8.6, help: For the window kaiser}
      alpha: &alpha {default: 0.5, help: For the window tukey}
      scaling:
        default: density
        choices: [density, spectrum]
        help: Power for each hertz, or a tone's power
      detrend: &detrend
        default: constant
        choices: [constant, linear, false]
        help: What to take from each frame, its mean, its best line, or nothing
      rate: &rate {default: 0, help: "Samples a second, SciPy's `fs`; 0 for the input's, or else 1"}
      axis: &axis {default: -1, help: The axis of time}
    stages:
      - &along {op: signal_along, axis: $axis, rate: $rate, size: $size}
      - &averaged
        {op: mean_power, size: "min($size, most_n)", hop: $hop, window: $window, beta: $beta,
         alpha: $alpha, scaling: $scaling, detrend: $detrend}
      - {op: moveaxis, source: -1, destination: $axis}

  csd:
    description: >
      Estimates the cross spectrum, the mean of conj(X) * Y, as scipy.signal.csd. The inputs
      broadcast, and the shorter is padded with zeros.
    inputs: [x, y]
    params: *estimate
    stages:
      - {op: moveaxis, in: x, source: $axis, destination: -1, id: a}
      - {op: moveaxis, in: y, source: $axis, destination: -1, id: b}
      - {op: padded_like, in: [b, a], id: long_a}
      - {op: padded_like, in: [a, b], id: long_b}
      # Each takes the other's type, so that both spectra have two sides if either is complex.
      - {op: map, in: [long_a, long_b], expr: "where(true, y, x)"}
      - {op: units, rate: $rate, id: second}
      - {op: map, in: [long_a, long_b], expr: "where(true, x, y)"}
      - {<<: *along, axis: -1, id: first}
      - {<<: *averaged, op: mean_cross_power, in: [first, second]}
      - {op: moveaxis, source: -1, destination: $axis}

  coherence:
    description: >
      Estimates the magnitude-squared coherence, from 0 to 1, as scipy.signal.coherence.
    inputs: [x, y]
    params: {size: *size, hop: *hop, window: *window, beta: *beta, alpha: *alpha, detrend: *detrend,
             rate: *rate, axis: *axis}
    stages:
      - &power
        {op: welch, in: x, size: $size, hop: $hop, window: $window, beta: $beta, alpha: $alpha,
         detrend: $detrend, rate: $rate, axis: $axis, id: first}
      - {<<: *power, in: y, id: second}
      - {<<: *power, op: csd, in: [x, y], id: cross}
      - {op: map, in: [cross, first, second], expr: abs2(x / sqrt(y) / sqrt(z))}

  stft:
    description: >
      The short-time Fourier transform, with the values of scipy.signal.stft as [..., frames, bins].
      The first frame centres on the first sample, and zeros complete the last.
    params:
      size: *size
      hop: *hop
      window: *window
      beta: *beta
      alpha: *alpha
      scaling: &amplitudes
        default: spectrum
        choices: [spectrum, psd, density]
        help: A tone's amplitude; or for psd and density, the root of the power for each hertz
      detrend: {<<: *detrend, default: false}
      rate: *rate
      axis: *axis
    stages:
      - *along
      - <<: *averaged
        op: centred_spectra
        hop: where(most_n < $size, min($hop, most_n - most_n // 2), $hop)

  istft:
    description: >
      The signal of [..., frames, bins], as scipy.signal.istft. It undoes stft with the same options,
      and keeps the zeros that completed the last frame.
    params:
      size: {<<: *size, default: "where($onesided, 2 * (n - 1), n)"}
      hop: *hop
      window: *window
      beta: *beta
      alpha: *alpha
      scaling: *amplitudes
      onesided:
        default: true
        choices: [true, false]
        help: Whether the signal is real; SciPy's `input_onesided`
      rate: *rate
    stages:
      - {op: require, that: $size >= 2, message: a frame needs at least 2 samples}
      - op: require
        that: n == where($onesided, $size // 2 + 1, $size)
        message: the last axis must hold a frame's bins, which are size // 2 + 1, or size if not onesided
      - {op: require, that: $hop <= $size, warn: true, message: the frames leave gaps, id: bins}
      # `onesided` picks a stage by its id, and the other is not run.
      - {op: irfft, n: $size, id: true}
      - {op: ifft, in: bins, id: false}
      - {op: units, in: $onesided, rate: $rate}
      - {op: overlap_add, hop: $hop, window: $window, beta: $beta, alpha: $alpha, scaling: $scaling}
      - {op: slice, start: $size // 2, stop: -($size // 2)}
      - {op: units, start: 0}

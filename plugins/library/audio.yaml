description: Features of sound, as librosa computes them.
define:
  mel:
    description: >
      The mel spectrogram, as librosa.feature.melspectrogram, but as [..., frames, bands].
    params:
      size: &size {default: 2048, help: "Samples in a frame; librosa's `n_fft`"}
      hop: &hop {default: 512, help: "Samples from one frame's start to the next; librosa's `hop_length`"}
      window: &window {default: hann, help: A `kind` of the operation `window`}
      center: &center
        default: true
        choices: [true, false]
        help: Pads the ends with zeros, so that the first frame centres on the first sample
      power: {default: 2, help: The exponent of each bin's magnitude}
      n_mels: &n_mels {default: 128, help: The number of bands}
      fmin: &fmin {default: 0, help: "Where the first band starts, in hertz"}
      fmax: &fmax {default: $rate / 2, help: "Where the last band ends, in hertz"}
      htk: &htk {default: false, help: "Uses HTK's formula for mels, and not Slaney's"}
      norm: {default: slaney, choices: [slaney, none], help: "Whether each band has an area of 1, or a peak of 1"}
      rate: &rate {default: rate, help: "Samples a second; librosa's `sr`"}
    stages:
      - {op: units, rate: $rate}
      - {op: pad, before: "where($center, $size // 2, 0)", after: "where($center, $size // 2, 0)"}
      - {op: frame, size: $size, hop: $hop}
      - {op: units, axis: -2, start: 0}
      - {op: window, kind: $window}
      - {op: rfft}
      - {op: map, expr: "where($power == 2, abs2(x), abs(x) ** $power)"}
      - {op: mel_bands, n_mels: $n_mels, fmin: $fmin, fmax: $fmax, htk: $htk, norm: $norm}

  mfcc:
    description: >
      Mel-frequency cepstral coefficients, as librosa.feature.mfcc, but as [..., frames, coefficients].
    params:
      n_mfcc: {default: 20, help: The number of coefficients}
      floor:
        default: true
        choices: [true, false]
        help: >
          Raises each band to at least 80 dB below the loudest of the whole input, as librosa does.
          A live job needs false
      size: *size
      hop: *hop
      window: *window
      center: *center
      n_mels: *n_mels
      fmin: *fmin
      fmax: *fmax
      htk: *htk
      rate: *rate
    stages:
      - {op: require, that: $n_mfcc >= 1, message: n_mfcc must be at least 1}
      - {op: mel, size: $size, hop: $hop, window: $window, center: $center, n_mels: $n_mels,
         fmin: $fmin, fmax: $fmax, htk: $htk, rate: $rate}
      # `floor` picks a stage by its id, and the other is not run.
      - {op: map, expr: "10 * log10(max(x, 1e-10))", id: false}
      - {op: reduce, fn: max, id: loudest}
      - {op: map, in: [false, loudest], expr: "max(x, y - 80)", id: true}
      - {op: dct, in: $floor, norm: ortho}
      - {op: slice, stop: $n_mfcc}
      - {op: units, unit: "", step: 1}

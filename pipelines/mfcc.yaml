description: >
  Mel-frequency cepstral coefficients of a recording, as [frames, coefficients]. The channels are mixed
  and brought to one rate, so that the features of different files compare. For a folder, add
  --each 'input=sounds/*.wav'.
params:
  input: recording.wav
  rate: 16000
  coefficients: 13
  output: ${input.stem}_mfcc.npy
stages:
  - {op: read, path: $input}
  # A file of one channel has no axis for it.
  - {op: reshape, shape: [-1, n]}
  - {op: reduce, fn: mean, axis: 0}
  - {op: resample_poly, rate: $rate}
  # Frames of 25 ms, every 10 ms.
  - {op: mfcc, size: round(0.025 * rate), hop: round(0.01 * rate), n_mels: 40, n_mfcc: $coefficients}
  - {op: write, path: $output}

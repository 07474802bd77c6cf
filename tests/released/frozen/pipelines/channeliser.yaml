description: >
  A critically sampled polyphase filter bank: one real or complex signal to [time, channels], with
  channel k centred on k / channels cycles a sample. The prototype filter is
  scipy.signal.firwin(channels * taps, 1 / channels).
params: {input: recording.wav, channels: 64, taps: 8, output: channels.npy}
stages:
  - {op: generate, shape: $channels * $taps, expr: sinc((i - (n0 - 1) / 2) / $channels)}
  - {op: window, kind: hamming, symmetric: true, id: prototype}
  - {op: reduce, fn: sum, id: gain}

  - {op: read, path: $input}
  - {op: frame, size: $channels * $taps, hop: $channels, id: frames}
  - {op: map, in: [frames, prototype], expr: x * y}
  - {op: reshape, shape: [-1, $taps, $channels]}
  - {op: reduce, fn: sum, axis: 1}
  - {op: fft, id: spectra}
  - {op: map, in: [spectra, gain], expr: x / y}
  - {op: write, path: $output}

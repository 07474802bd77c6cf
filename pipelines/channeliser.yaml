description: >
  A critically sampled polyphase filter bank: one real or complex signal to [time, channels], with
  channel k centred on k / channels cycles a sample. The prototype filter is
  scipy.signal.firwin(channels * taps, 1 / channels).
params: {input: recording.wav, channels: 64, taps: 8, output: channels.npy}
stages:
  - {op: firwin, taps: $channels * $taps, cutoff: 0.5 / $channels, rate: 1}
  - {op: cast, dtype: float32, id: prototype}

  - {op: read, path: $input}
  - {op: frame, size: $channels * $taps, hop: $channels, id: frames}
  - {op: map, in: [frames, prototype], expr: x * y}
  - {op: reshape, shape: [-1, $taps, $channels]}
  - {op: reduce, fn: sum, axis: 1}
  - {op: fft}
  - {op: write, path: $output}

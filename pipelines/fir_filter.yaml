description: >
  Low-pass filters each channel with the taps of scipy.signal.firwin(taps, cutoff), where a cutoff
  of 1 is the Nyquist frequency. An odd count of taps leaves the signal undelayed.
params: {input: recording.wav, taps: 101, cutoff: 0.25, output: filtered.npy}
stages:
  - {op: firwin, taps: $taps, cutoff: $cutoff, rate: 2}
  - {op: cast, dtype: float32, id: taps}
  - {op: read, path: $input, id: signal}
  - {op: convolve, in: [signal, taps], mode: same}
  - {op: write, path: $output}

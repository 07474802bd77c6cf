description: >
  The one-sided power density of each channel of a real signal, as scipy.signal.welch gives it by
  default: half-overlapping Hann frames, each less its mean. With rate 0 the sample rate is the
  file's own, or 1 if it has none.
params:
  input: recording.wav
  size: 256
  rate: 0
  output: density.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - {op: read, path: $input}
  - {op: welch, size: $size, rate: $rate}
  - {op: write, path: $output}

  # One row for each channel, of each file where the input is a glob.
  - {op: reshape, shape: [-1, $size // 2 + 1]}
  - {op: plot, path: $picture, scale: db, title: "Power density of ${input.name}"}

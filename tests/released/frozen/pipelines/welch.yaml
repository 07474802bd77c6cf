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
  - {op: frame, size: $size, hop: $size - $size // 2, id: frames}
  - {op: reduce, fn: mean, axis: -1, keepdims: true, id: means}
  - {op: map, in: [frames, means], expr: x - y}
  - {op: window, kind: hann}
  - {op: rfft}
  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: mean, axis: -2}
  # Every bin but 0 and the Nyquist frequency also stands for its negative twin. The squares of a
  # Hann window of three or more points sum to 3/8 of its length.
  - op: map
    expr: >
      x * where(2 * (i % ($size // 2 + 1)) % $size == 0, 1, 2)
      / (3 / 8 * $size * where($rate > 0, $rate, rate))
  - {op: write, path: $output}

  # One row for each channel, of each file where the input is a glob.
  - {op: reshape, shape: [-1, $size // 2 + 1]}
  - {op: plot, path: $picture, scale: db, rate: $rate, title: "Power density of ${input.name}"}

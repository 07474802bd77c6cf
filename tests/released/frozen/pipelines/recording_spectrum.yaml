description: >
  Averages the power spectrum of each channel of a recording, writes and draws it, and prints the
  strongest frequency. With rate 0 the sample rate is the file's own, or 1 if it has none.
params:
  input: recording.wav
  size: 1024
  rate: 0
  output: power.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - {op: read, path: $input}
  - {op: frame, size: $size, hop: $size // 2}
  - {op: window, kind: hann}
  - {op: rfft}
  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: mean, axis: -2, id: power}
  - {op: write, path: $output}

  - {op: reduce, fn: argmax, axis: -1}
  - {op: map, expr: "x * where($rate > 0, $rate, rate) / $size"}
  - {op: print, label: strongest frequency in Hz}

  # One row for each channel, of each file where the input is a glob.
  - {op: reshape, in: power, shape: [-1, $size // 2 + 1]}
  - {op: plot, path: $picture, scale: db, rate: $rate, title: "Power spectrum of ${input.name}"}

description: >
  The power density of one real channel as [frequencies, frames], as scipy.signal.spectrogram gives
  it for this window and an overlap of size - hop. With rate 0 the sample rate is the file's own, or
  1 if it has none.
params:
  input: recording.wav
  size: 256
  hop: $size // 2
  window: hann
  rate: 0
  output: spectrogram.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - {op: generate, shape: $size, expr: 1}
  - {op: window, kind: $window}
  - {op: map, expr: x * x}
  - {op: reduce, fn: sum, id: energy}

  - {op: read, path: $input}
  - {op: frame, size: $size, hop: $hop, id: frames}
  - {op: reduce, fn: mean, axis: -1, keepdims: true, id: means}
  - {op: map, in: [frames, means], expr: x - y}
  - {op: window, kind: $window}
  - {op: rfft, id: spectra}
  # Every bin but 0 and the Nyquist frequency also stands for its negative twin.
  - op: map
    in: [spectra, energy]
    expr: abs2(x) * where(2 * i1 % $size == 0, 1, 2) / (y * where($rate > 0, $rate, rate))
  - {op: transpose, axes: [1, 0]}
  - {op: write, path: $output}
  - op: plot
    path: $picture
    kind: heatmap
    scale: db
    rate: $rate
    title: Spectrogram of ${input.name}
    zlabel: Power density

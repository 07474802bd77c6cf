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
  - {op: read, path: $input}
  - {op: units, rate: $rate}
  - {op: frame, size: $size, hop: $hop}
  - {op: detrend, type: constant}
  - {op: window, kind: $window, scaling: density}
  - {op: rfft}
  # Every bin but 0 and the Nyquist frequency also stands for its negative twin.
  - {op: map, expr: "abs2(x) * where(2 * i1 % $size == 0, 1, 2)"}
  - {op: transpose, axes: [1, 0]}
  - {op: write, path: $output}
  - op: plot
    path: $picture
    kind: heatmap
    scale: db
    title: Spectrogram of ${input.name}
    zlabel: Power density

description: >
  Prints the seconds by which the second channel of a recording lags the first. Writes and draws their
  cross-correlation at up to `most` samples either way, as scipy.signal.correlate.
params:
  input: stereo.wav
  most: 200
  output: correlation.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - {op: read, path: $input, id: both}
  - {op: slice, axis: 0, index: 0, id: first}
  - {op: slice, in: both, axis: 0, index: 1}
  - {op: pad, before: $most, after: $most, id: padded}
  - {op: correlate, in: [padded, first], mode: valid}
  - {op: units, origin: $most, id: correlation}
  - {op: write, path: $output}
  - {op: plot, path: $picture, title: "Correlation of ${input.name}", xlabel: Lag}

  - {op: map, expr: coord, id: lags}
  - {op: reduce, in: correlation, fn: argmax, id: peak}
  - {op: take, in: [lags, peak]}
  - {op: print, label: delay in seconds}

description: >
  Finds a chirp that sweeps from `from` to `to` cycles a sample. Writes and draws the correlation of
  each channel with it, as scipy.signal.correlate in mode valid, and prints the sample where it
  starts. For another pulse, replace the first stage with a `read`.
params:
  input: recording.wav
  length: 256
  from: 0.05
  to: 0.45
  output: correlation.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - op: generate
    id: chirp
    shape: $length
    dtype: complex64
    expr: exp(2j * pi * ($from * i + ($to - $from) * i * i / (2 * $length)))

  - {op: read, path: $input, id: signal}
  - {op: correlate, in: [signal, chirp], mode: valid}
  - {op: units, origin: 1 - $length}
  - {op: write, path: $output}
  - {op: plot, path: $picture, title: "Match of ${input.name}", xlabel: End of the chirp}

  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: argmax, axis: -1}
  - {op: print, label: best match at sample}

description: >
  Makes two tones in noise, averages their power spectrum, writes and draws it, and prints the
  strongest frequency. For a file of your own, see recording_spectrum.yaml.
params:
  rate: 8000
  samples: 2**16
  tone: 1000
  other_tone: 2500
  size: 1024
  output: power.npy
  picture: ${output.dir}/${output.stem}.png
stages:
  - op: generate
    id: tones
    shape: $samples
    expr: sin(2 * pi * $tone / $rate * i) + 0.5 * sin(2 * pi * $other_tone / $rate * i)
  - {op: random, shape: $samples, id: noise}
  - {op: map, in: [tones, noise], expr: x + y}

  - {op: frame, size: $size, hop: $size // 2}
  - {op: window, kind: hann}
  - {op: rfft}
  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: mean, axis: -2, id: power}
  - {op: write, path: $output}

  - {op: reduce, fn: argmax}
  - {op: map, expr: x * $rate / $size}
  - {op: print, label: strongest frequency in Hz}

  - op: plot
    in: power
    path: $picture
    scale: db
    rate: $rate
    title: Tones of $tone Hz and $other_tone Hz in noise
    ylabel: Power

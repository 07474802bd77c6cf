description: >
  Watches a radio's band, as in `rtl_sdr -s 2400000 - | clweave run spectrum_monitor.yaml`. For each
  `seconds` of signal, it prints the strongest frequency in Hz and its level, and appends the spectrum
  to `output`, from the lowest frequency to the highest. A tone of full scale is 0 dB.
params:
  input: "-"
  format: cu8
  rate: 2.4e6
  centre: 0
  size: 1024
  seconds: 0.25
  output: waterfall.npy
stages:
  - {op: read, path: $input, format: $format, rate: $rate}
  - {op: frame, size: "$size * max(round($seconds * rate / $size), 1)"}
  - {op: frame, size: $size}
  - {op: window, kind: hann}
  - {op: fft}
  - {op: map, expr: abs2(x)}
  - {op: reduce, fn: mean, axis: 1}
  - {op: fftshift, axes: [-1]}
  - {op: map, expr: 10 * log10(x * (2 / $size) ** 2), id: decibels}
  - {op: write, path: $output, live: true}

  - {op: reduce, in: decibels, fn: argmax, axis: -1}
  - {op: map, expr: "round($centre + (x - $size // 2) * $rate / $size)"}
  - {op: cast, dtype: int64, id: hertz}
  - {op: reduce, in: decibels, fn: max, axis: -1}
  - {op: map, expr: round(10 * x) / 10, id: level}
  - {op: print, in: [hertz, level], label: "peak (Hz, dB)", live: true}

description: >
  A live receiver for broadcast FM, from unsigned 8-bit IQ samples to 48 kHz mono sound in int16:
  rtl_sdr -f 100e6 -s 2400000 - | clweave run fm_radio.yaml | aplay -f S16_LE -r 48000
  The de-emphasis is 75e-6 seconds in the Americas, and 50e-6 in most other places.
params: {input: "-", rate: 2400000, deviation: 75000, deemphasis: 75e-6, output: "-", format: raw}
stages:
  - {op: read, path: $input, format: cu8, rate: $rate}
  - {op: resample_poly, rate: 240000, id: channel}

  # The message is the turn from each sample to the next.
  - {op: slice, in: channel, start: 1, id: now}
  - {op: slice, in: channel, stop: -1, id: before}
  - op: map
    id: message
    in: [now, before]
    expr: angle(x * conj(y)) * (240000 / (2 * pi * $deviation))

  - {op: butter, order: 1, cutoff: 1 / (2 * pi * $deemphasis), id: one_pole}
  - {op: sosfilt, in: [message, one_pole], id: flat}

  # This filter passes the sound, and stops the stereo pilot tone at 19 kHz.
  - {op: firwin, taps: 161, cutoff: 16500, id: taps}
  - {op: upfirdn, in: [flat, taps], down: 5}
  - {op: map, expr: round(32767 * x)}
  - {op: cast, dtype: int16}
  - {op: write, path: $output, format: $format, live: true}

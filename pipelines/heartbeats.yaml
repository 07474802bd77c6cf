description: >
  Finds the heartbeats in one lead of an ECG, and writes their times in seconds. A beat is a burst of
  energy between 5 and 15 Hz that reaches `threshold` times the recording's mean energy.
params: {input: ecg.npy, rate: 360, threshold: 0.5, output: beats.csv}
stages:
  - {op: read, path: $input, rate: $rate, id: ecg}

  # This band holds the QRS complex, but little of the baseline, the T wave or the mains.
  - {op: butter, order: 2, cutoff: [5, 15], band: bandpass, id: band}
  - {op: sosfiltfilt, in: [ecg, band]}
  - {op: map, expr: x * x, id: power}

  # Smoothing joins the swings of one complex into one hump.
  - {op: butter, order: 2, cutoff: 5, id: smoothing}
  - {op: sosfiltfilt, in: [power, smoothing], id: energy}
  - {op: reduce, fn: mean, id: mean}
  - {op: map, in: [energy, mean], expr: x / y}

  # A heart cannot beat twice within a quarter of a second.
  - {op: find_peaks, height: $threshold, distance: 0.25 * rate}
  - {op: map, expr: x / $rate}
  - {op: write, path: $output}

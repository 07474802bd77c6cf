description: >
  Blurs an image of [rows, columns] with a Gaussian of `sigma` pixels, cut off at `radius`, as
  scipy.ndimage.gaussian_filter does with zeros beyond the edges.
params: {input: image.npy, sigma: 2, radius: 8, output: blurred.npy}
stages:
  - {op: generate, shape: 2 * $radius + 1, expr: exp(-0.5 * ((i - $radius) / $sigma)**2), id: bell}
  - {op: reduce, fn: sum, id: gain}
  - {op: map, in: [bell, gain], expr: x / y, id: taps}

  # A Gaussian is separable: one pass along the rows, and one along the columns.
  - {op: read, path: $input, id: image}
  - {op: convolve, in: [image, taps], mode: same, id: rows}
  - {op: convolve, in: [rows, taps], mode: same, axes: 0}
  - {op: write, path: $output}

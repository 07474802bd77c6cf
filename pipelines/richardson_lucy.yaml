description: >
  Sharpens an image of [rows, columns] that was blurred by a known point spread function, by
  Richardson-Lucy deconvolution. The function's centre is its middle element, and the image is taken
  to be periodic, so pad one whose opposite edges differ.
params: {input: image.npy, psf: psf.npy, steps: 30, output: sharp.npy}
define:
  richardson_lucy:
    inputs: [image, psf]
    params: {steps: 30, rows: n0, columns: n1}
    stages:
      - {op: pad, in: psf, axis: 0, before: $rows // 2 - n0 // 2, after: ($rows + 1) // 2 - (n0 + 1) // 2}
      - {op: pad, axis: 1, before: $columns // 2 - n1 // 2, after: ($columns + 1) // 2 - (n1 + 1) // 2}
      - {op: ifftshift, axes: [0, 1]}
      - {op: rfft, axes: [0, 1], id: blur}
      - {op: map, in: image, expr: 1.0, id: grey}
      - op: repeat
        in: {u: grey}
        times: $steps
        stages:
          # Blur the estimate, and see by what factor it misses the image.
          - {op: rfft, axes: [0, 1], id: a}
          - {op: map, in: [a, blur], expr: x * y}
          - {op: irfft, axes: [0, 1], n: $columns, id: blurred}
          - {op: map, in: [image, blurred], expr: "where(y > 1e-12, x / y, 0)"}
          # Spread that factor back over the pixels that it came from.
          - {op: rfft, axes: [0, 1], id: b}
          - {op: map, in: [b, blur], expr: x * conj(y)}
          - {op: irfft, axes: [0, 1], n: $columns, id: factor}
          - {op: map, in: [u, factor], expr: x * y, id: v}
        next: {u: v}
stages:
  - {op: read, path: $input, id: image}
  - {op: read, path: $psf, id: psf}
  - {op: richardson_lucy, in: [image, psf], steps: $steps}
  - {op: write, path: $output}

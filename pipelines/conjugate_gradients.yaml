description: >
  Solves A x = b for a symmetric or Hermitian positive definite matrix, by conjugate gradients. It
  stops once the residual's norm is `tolerance` times that of b, or after `steps` steps.
params: {matrix: a.npy, input: b.npy, tolerance: 1e-5, steps: 1000, output: x.npy}
stages:
  - {op: read, path: $matrix, id: a}
  - {op: read, path: $input, id: b}
  - {op: map, expr: 0 * x, id: zeros}
  - {op: map, in: b, expr: abs2(x)}
  - {op: reduce, id: bb}

  # x is the solution so far, r its residual, rr that residual's squared norm, p the next direction.
  - op: repeat
    id: solved
    in: {x: zeros, r: b, rr: bb, p: b}
    times: $steps
    until: close
    stages:
      - {op: matmul, in: [a, p], id: q}
      - {op: map, in: [p, q], expr: real(conj(x) * y)}
      - {op: reduce, id: pq}
      - {op: map, in: [rr, pq], expr: "where(x > 0, x / y, 0)", id: alpha}
      - {op: map, in: [x, alpha, p], expr: x + y * z, id: new_x}
      - {op: map, in: [r, alpha, q], expr: x - y * z, id: new_r}
      - {op: map, expr: abs2(x)}
      - {op: reduce, id: new_rr}
      - {op: map, in: {r: new_r, p: p, new: new_rr, old: rr}, expr: r + new / old * p, id: new_p}
      - {op: map, in: [new_rr, bb], expr: x <= $tolerance**2 * y, id: close}
    next: {x: new_x, r: new_r, rr: new_rr, p: new_p}
  - {op: write, path: $output}
  - {op: print, in: solved.steps, label: steps}

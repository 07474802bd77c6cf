# NumPy's and SciPy's names; see "Hints for other libraries' names" in docs/plugins.md.
operations:
  dot: for vectors and matrices, use matmul
  outer: "reshape one input to a column, then write {op: map, in: [a, b], expr: x * y}"
  inv: use solve, with the identity as `b`
  cho_factor: use cholesky, which gives the lower factor
  cho_solve lu_solve: use solve on the matrix itself
  lacking: >-
    cholesky_banded circulant det dft eig eigh eigvals eigvalsh einsum expm hadamard hankel helmert
    inner invhilbert kron lstsq lu lu_factor matmul_toeplitz matrix_power matvec pinv qr slogdet
    solve_banded solve_circulant solve_ivp solve_toeplitz solve_triangular solveh_banded sqrtm svd
    tensordot toeplitz vdot
options:
  cholesky.lower cholesky.upper: the factor is always the lower one
  lacking: assume_a check_finite

# NumPy's names; see "Hints for other libraries' names" in docs/plugins.md.
operations:
  ? >-
    abs abs2 real imag conj angle sign sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan
    sinh cosh tanh sinc isnan isfinite floor ceil round
  : "write {op: map, expr: NAME(x)}"
  clip: 'write {op: map, expr: "clip(x, low, high)"}'
  where: 'write {op: map, in: [condition, a, b], expr: "where(x, y, z)"}'
  add subtract multiply divide power square mod maximum minimum hypot absolute conjugate:
    "write an expression, as in {op: map, in: [a, b], expr: x * y}"
  astype: "write {op: cast, dtype: float32}"
  concatenate append hstack vstack: use concat with an `axis`
  flip fliplr flipud: "write {op: slice, step: -1} with an `axis`"
  ravel flatten: "write {op: reshape, shape: -1}"
  squeeze expand_dims: use reshape
  swapaxes rollaxis: use moveaxis, or transpose with `axes`
  arange linspace logspace zeros ones full eye identity: use generate, with an `expr` of the index `i`
  rand randn: "use random, with `dist: uniform` or `normal`"
  nonzero flatnonzero: use argwhere
  compress extract: use select
  percentile: use quantile, with `q` from 0 to 1
  amin: "write {op: reduce, fn: min}"
  amax: "write {op: reduce, fn: max}"
  average: "without weights, write {op: reduce, fn: mean}"
  count_nonzero: "write {op: map, expr: x != 0}, then {op: reduce}"
  norm: "write {op: map, expr: abs2(x)}, {op: reduce}, {op: map, expr: sqrt(x)}"
  nansum: 'write {op: map, expr: "where(isnan(x), 0, x)"}, then {op: reduce}'
  nanmean nanmin nanmax nanmedian nanstd nanvar nanprod nanquantile nanpercentile:
    for a whole array, first select the elements where ~isnan(x)
  sliding_window_view: "write {op: frame, size: SIZE, hop: 1}"
  get_window: use window on an array of ones
  hann hamming blackman blackmanharris flattop kaiser boxcar tukey: "write {op: window, kind: NAME}"
  hanning: "write {op: window, kind: hann, symmetric: true}"
  rint around: "write {op: map, expr: round(x)}"
  invert left_shift right_shift: "write an expression with ~, << or >>, as in {op: map, expr: x << 1}"
  load loadtxt genfromtxt fromfile: use read
  save savetxt savez tofile: use write
  lacking: >-
    apply_along_axis apply_over_axes argpartition bincount choose corrcoef cov cross cummax cummin
    cumprod cumulative_prod delete diag diagonal digitize dstack ediff1d fill_diagonal gradient
    histogram2d histogram_bin_edges histogramdd insert interp1d interp2d interpn intersect1d isin
    lexsort mat meshgrid mode msort nanargmax nanargmin nancumprod nancumsum partition piecewise
    place poly polyfit polyval printoptions ptp put put_along_axis resize roots rot90 searchsorted
    sort_complex split tile trace trapezoid trapz tri tril trim_zeros triu unique unstack windows
options:
  correction: ddof
  axis: axes
  axes dim: axis
  keepdim: keepdims
  newshape: shape
  pad_width: before, with `after` for the other end
  sym: symmetric
  fftbins: symmetric, with the opposite value
  reduce.dtype cumsum.dtype: cast the input first
  interp.period: take x and xp modulo the period, and concat one more sample at each end
  diff.prepend diff.append: concat it first
  pad.constant_values: mode constant adds zeros; for another value, concat a constant
  lacking: out where initial weights end_values stat_length reflect_type
choices:
  mode.mirror: that is NumPy's reflect
  mode.nearest: in a pad, that is NumPy's edge
  fn.amin: write min
  fn.amax: write max
  fn.average: without weights, write mean
  fn.rms: "write {op: map, expr: abs2(x)}, {op: reduce, fn: mean}, {op: map, expr: sqrt(x)}"
  fn.product: write prod
  kind.rect kind.rectangular: write boxcar
  lacking: >-
    barthann bartlett bohman chebwin cosine dpss exponential gaussian general_cosine general_gaussian
    general_hamming kaiser_bessel_derived lanczos nuttall parzen taylor triang linear_ramp empty

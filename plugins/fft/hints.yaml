# SciPy's names; see "Hints for other libraries' names" in docs/plugins.md.
operations:
  fft2 fftn: use fft with `axes`, such as [-2, -1]
  ifft2 ifftn: use ifft with `axes`, such as [-2, -1]
  rfft2 rfftn: use rfft with `axes`, such as [-2, -1]
  irfft2 irfftn: use irfft with `axes`, such as [-2, -1]
  dctn: use dct with `axes`
  idctn: use idct with `axes`
  dstn: use dst with `axes`
  idstn: use idst with `axes`
  fftfreq rfftfreq: "after the transform, {op: map, expr: coord} gives the frequencies"
  fftconvolve oaconvolve convolve2d: use convolve
  correlate2d: use correlate
  lacking: >-
    hfft hfft2 hfftn ihfft ihfft2 ihfftn fht ifht czt zoom_fft convolve1d correlate1d deconvolve
    correlation_lags
options:
  lacking: s workers overwrite_x orthogonalize boundary fillvalue

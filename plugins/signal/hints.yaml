# SciPy's and librosa's names; see "Hints for other libraries' names" in docs/plugins.md.
operations:
  filtfilt: use sosfiltfilt, with second-order sections
  resample: that works by FFT, which clweave lacks; resample_poly changes the rate with a filter
  medfilt2d: use medfilt with a `size` of two numbers
  maximum_filter1d: use maximum_filter
  minimum_filter minimum_filter1d: negate, use maximum_filter, and negate again
  melspectrogram: use mel
  periodogram: "write {op: welch, size: n, window: boxcar}"
  spectrogram: use frame, window and rfft, as pipelines/spectrogram.yaml does
  iirfilter: use butter, cheby1, cheby2 or ellip
  lacking: >-
    argrelextrema argrelmax argrelmin bessel besselap bilinear buttap buttord cheb1ap cheb1ord
    cheb2ap cheb2ord check_COLA check_NOLA chirp chroma_stft cqt cwt delta dimpulse dlsim dstep
    ellipap ellipord envelope find_peaks_cwt firls firwin2 firwin_2d freqs freqz freqz_sos gammatone
    gaussian_filter gaussian_filter1d gausspulse griffinlim group_delay hilbert2 iircomb iirdesign
    iirpeak impulse kaiserord lfilter_zi lfiltic lombscargle lsim median_filter mel_frequencies
    minimum_phase order_filter peak_prominences peak_widths percentile_filter rank_filter remez
    savgol_coeffs savgol_filter sawtooth sos2tf sos2zpk sosfilt_zi sosfreqz tf2sos tf2zpk
    uniform_filter uniform_filter1d wiener zpk2sos zpk2tf
options:
  fs sr sample_rate samplerate: rate
  nperseg n_fft kernel_size frame_length: size
  noverlap: hop, which is size - noverlap
  hop_length: hop
  Wn w0: cutoff
  N: order
  btype pass_zero: band
  rp: ripple
  rs: attenuation
  Q: q
  numtaps: taps
  q: factor
  ftype: method
  lacking: nfft return_onesided average analog output zi padtype padlen zero_phase

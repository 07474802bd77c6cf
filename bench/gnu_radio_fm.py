"""pipelines/fm_radio.yaml as a flowgraph of GNU Radio, from standard input to standard output.

The argument, `fir` or `fft`, chooses which of its two kinds of filter runs."""

import sys

import numpy as np
from gnuradio import analog, blocks, filter, gr
from scipy import signal


def main(method: str) -> None:
    channel_taps = signal.firwin(201, 0.1, window=("kaiser", 5.0))  # Those of resample_poly.
    sound_taps = signal.firwin(161, 16_500, fs=240_000)
    b, a = signal.butter(1, 1 / (2 * np.pi * 75e-6), fs=240_000)
    gr.logging().set_default_level(gr.log_levels.err)  # It logs to standard output.
    top = gr.top_block()
    chain = [
        blocks.file_descriptor_source(gr.sizeof_char, sys.stdin.fileno()),
        # Only signed bytes have a vectorised conversion. It leaves them half a step low.
        blocks.add_const_bb(128),
        blocks.interleaved_char_to_complex(False, 128),
        getattr(filter, f"{method}_filter_ccf")(10, channel_taps),
        blocks.add_const_cc((1 + 1j) / 256),
        analog.quadrature_demod_cf(240_000 / (2 * np.pi * 75_000)),
        blocks.skiphead(gr.sizeof_float, 11),  # The delay of the filter and the demodulator.
        filter.iir_filter_ffd(b, a, False),
        getattr(filter, f"{method}_filter_fff")(5, sound_taps),
        blocks.float_to_short(1, 32767),
        blocks.file_descriptor_sink(gr.sizeof_short, sys.stdout.fileno()),
    ]
    for block in chain[:-1]:
        block.set_min_output_buffer(1 << 18)  # Faster than the default, at more delay.
    top.connect(*chain)
    top.run()


if __name__ == "__main__":
    main(sys.argv[1])

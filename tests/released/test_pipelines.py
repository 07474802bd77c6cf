"""The released pipelines pass the tests of the shipped ones."""

import pytest
from released import FROZEN, borrowed


@pytest.fixture(autouse=True)
def released_pipelines(clweave):
    clweave.root = FROZEN


globals().update(
    **borrowed(
        "pipelines/test_shipped.py",
        "test_spectrum_finds_its_stronger_tone",
        "test_recording_spectrum_finds_the_tone_of_each_channel",
        "test_eight_points_prints_numpys_transform",
        "test_round_trip_returns_the_ramp",
        "test_welch_matches_scipy_in_two_launches",
        "test_spectrogram_matches_scipy_at_the_files_own_rate",
        "test_fir_filter_matches_scipy",
        "test_matched_filter_finds_a_chirp_in_noise",
        "test_time_delay_finds_the_lag_between_two_channels",
        "test_channeliser_matches_mixing_filtering_and_decimating",
        "test_fm_demodulation_recovers_the_message",
        "test_image_filter_matches_scipy",
    ),
    **borrowed("plugins/matmul/test_stage.py", "test_beamformer_finds_both_sources"),
    **borrowed("plugins/wprime/test_quotient.py", "test_the_search_finds_the_three_wilson_primes"),
)

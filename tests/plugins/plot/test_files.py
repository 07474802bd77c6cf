"""Text, files and refusals."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from compare import random_array
from pictures import Plot, pixels

X = random_array(100)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("</text><script>a && 'b' \"c\" ]]>", None),
        ("Größe 5 µV — 周波数 🎵", None),
        ("tab\tbell\x07end\uffff", "tab bell end\ufffd\ufffd\ufffd"),
    ],
)
def test_text_stays_text(clweave, given, shown):
    labels = {"title": "$t", "legend": "$t", "xlabel": "$t", "ylabel": "$t"}
    stages = [{"op": "plot", "path": path, **labels} for path in ("a.svg", "a.png")]
    clweave("run", clweave.pipeline(stages, x=X), "--set", f"t={given}")
    assert Plot(clweave.folder / "a.svg").texts.count(shown or given) == 4


def test_a_file_name_that_is_not_utf8_can_be_a_title(clweave):
    np.save(clweave.folder / os.fsdecode(b"caf\xe9.npy"), X)
    job = clweave.pipeline(["op: read, path: $f", "op: plot, path: a.svg, title: '${f.stem}'"])
    clweave("run", job, "--each", "f=*.npy")
    assert "caf\ufffd" in Plot(clweave.folder / "a.svg").texts


def test_long_text_is_cut_to_fit_the_smallest_picture(draw):
    long = "word " * 2000
    names = ", ".join([long[:200]] * 8)
    options = f"size: [320, 240], title: {long}, ylabel: {long}, legend: [{names}]"
    plot = draw(options, x=random_array((8, 40)), png=True)
    assert plot.png.shape == (240, 320, 3)
    assert sum(text.endswith("…") for text in plot.texts) == 10
    assert plot.width > 200 and plot.height > 60
    assert (plot.png[[0, -1]] == 255).all() and (plot.png[:, [0, -1]] == 255).all()


def test_a_title_is_inked_in_png(draw):
    plot = draw("title: A title", x=X, png=True)
    columns = np.nonzero((plot.png[: plot.top - 8] < 128).any((0, 2)))[0]
    assert 30 < np.ptp(columns) < 90
    assert abs(columns.min() + columns.max() - 960) < 6


def test_the_format_comes_from_the_option_or_the_extension_in_any_case(clweave):
    stages = ["op: plot, path: 'é b.PNG'", "op: plot, path: '-', format: svg"]
    printed = clweave("run", clweave.pipeline(stages, x=X)).stdout
    assert pixels(clweave.folder / "é b.PNG").shape == (540, 960, 3)
    assert printed.startswith("<?xml") and printed.endswith("</svg>\n")


def test_plot_passes_its_input_on(clweave):
    np.testing.assert_array_equal(clweave.run(["op: plot, path: a.svg"], x=X), X)


def test_a_length_may_be_unknown_until_the_run(clweave):
    job = clweave.pipeline(["op: read, path: '-', dtype: float32", "op: plot, path: a.svg"])
    clweave("run", job, stdin=X.tobytes())
    np.testing.assert_allclose(Plot(clweave.folder / "a.svg").lines()[0][1], X, atol=1e-3)


def test_a_failed_job_leaves_the_old_picture(clweave):
    (clweave.folder / "a.png").write_text("old")
    job = clweave.pipeline(["op: plot, in: x, path: a.png", "op: check, in: [x, y]"], x=X, y=-X)
    before = set(clweave.folder.iterdir())
    clweave("run", job, status=1)
    assert (clweave.folder / "a.png").read_text() == "old"
    assert set(clweave.folder.iterdir()) == before


@pytest.mark.skipif(not shutil.which("prlimit"), reason="no prlimit")
def test_a_picture_that_does_not_fit_on_the_disk_does_not_appear(clweave):
    job = clweave.pipeline(["op: plot, path: a.png"], x=X)
    limited = ["sh", "-c", 'trap "" XFSZ; exec prlimit --fsize=1000 "$@"', "sh"]
    assert "cannot write 'a.png'" in clweave("run", job, status=1, prefix=limited).stderr
    assert sorted(file.name for file in clweave.folder.iterdir()) == ["in_x.npy", "job.yaml"]


@pytest.mark.parametrize(
    ("options", "shape", "message"),
    [
        ("path: a.jpg", 9, "neither .png nor .svg"),
        ("path: a.png", (2, 3, 4), "a picture has two axes"),
        ("path: a.png, kind: lines", (65, 65), "cannot draw 65 lines"),
        ("path: a.png, kind: heatmap, in: [x, x]", (9, 9), "one input"),
        ("path: a.png, legend: [a, b]", 9, "2 names for 1 line"),
        ("path: a.png, size: 500", 9, "[width, height]"),
        ("path: a.png, size: [5000, 500]", 9, "to [4096, 4096]"),
        ("path: a.png, min: 2, max: 1", 9, "below 'max'"),
        ("path: a.png, min: nan", 9, "finite"),
        ("path: a.png, min: 0, scale: log", 9, "above 0"),
        ("path: a.png, xspan: [1, 1]", 9, "two different numbers"),
        ("path: a.png, xspan: [1, 2j]", 9, "real numbers"),
    ],
)
def test_check_refuses(clweave, options, shape, message):
    error = clweave.refusal([f"op: plot, {options}"], x=np.ones(shape))
    assert error.startswith("job.yaml:3:") and "(plot)" in error and message in error


def test_unlike_units_a_missing_folder_and_the_inner_format_are_refused(clweave):
    stages = ["op: read, path: in_x.npy, rate: 5, id: t", "op: plot, in: [x, t], path: a.png"]
    assert "different units" in clweave.refusal(stages, x=X)
    error = clweave.refusal(["op: plot, path: no/a.png"], x=X)
    assert error.startswith("job.yaml:3:") and "'no/' does not exist" in error
    assert "use op: plot" in clweave.refusal(["op: write, path: a.png, format: _plot"], x=X)
    advice, formats = clweave.refusal(["op: write, path: a.svg"], x=X).split("one of")
    assert "draw it with op: plot" in advice and "png" in formats and "plot" not in formats


def test_an_option_with_no_effect_draws_a_warning(draw):
    assert "'zlabel' has no effect on lines" in draw("zlabel: a", x=X).stderr


def test_the_order_and_shape_of_regions_change_nothing(clweave):
    source = Path(__file__).with_name("shuffled_format.c")
    include = clweave.root / "framework" / "include"
    command = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-I", include, source, "-o", "s.so"]
    subprocess.run(command, cwd=clweave.folder, check=True)
    header = "header: [format=svg, scale=linear, kind=auto, size=320, size=240]"
    # Few distinct values, so that peaks tie.
    for shape in ((3, 5000), (700, 900)):
        stages = [
            "op: plot, path: whole.svg, size: [320, 240]",
            f"op: write, path: tiles.svg, format: shuffled, {header}",
        ]
        job = clweave.pipeline(stages, x=random_array(shape, "int8") // 43 + 1)
        clweave("run", job, "--plugin-path", ".")
        whole, tiles = ((clweave.folder / name).read_text() for name in ("whole.svg", "tiles.svg"))
        assert tiles == whole

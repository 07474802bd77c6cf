"""Follows the tutorial and the README as a reader would."""

import re
import subprocess

import numpy as np
from compare import random_array
from pictures import Plot, pixels
from scipy.io import wavfile


def blocks(page):
    """(language, text) for each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_session(clweave, session):
    """Runs each `$ command`, and matches what it prints; "..." stands for any text."""
    env = clweave.env | {"PATH": f"{clweave.program.parent}:{clweave.env['PATH']}", "LC_ALL": "C"}
    for entry in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, shown = entry.split("\n", 1)
        done = subprocess.run(
            f"{command} 2>&1", shell=True, cwd=clweave.folder, env=env, capture_output=True
        )
        printed = done.stdout.decode()
        pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", shown)))
        assert re.fullmatch(pattern, printed, re.DOTALL), f"{command}\n{printed}"
        assert done.returncode == (2 if "error:" in shown else 0), command


def test_every_pipeline_and_command_of_the_tutorial(clweave):
    page = clweave.root / "docs" / "tutorial.md"
    for language, text in blocks(page):
        if language == "yaml":
            name = text.split("\n")[0].removeprefix("# ")
            assert f"$ clweave run {name}" in page.read_text()
            (clweave.folder / name).write_text(text)
        else:
            assert language == "console"
            run_session(clweave, text)
    _, hertz, decibels = Plot(clweave.folder / "spectrogram.svg").cells((401, 39))
    loudest = np.sort(hertz[decibels.mean(1).argsort()[-2:]])
    np.testing.assert_allclose(loudest, [440, 1250], atol=1)


def test_the_example_of_the_page_on_live_jobs(clweave):
    for language, text in blocks(clweave.root / "docs" / "live.md"):
        if language == "yaml":
            (clweave.folder / "level.yaml").write_text(text)
        elif language == "console":
            run_session(clweave, text)


def test_the_pipelines_of_the_readme_and_of_the_page_on_plots_are_valid(clweave):
    wavfile.write(clweave.folder / "speech.wav", 8000, random_array(4000))
    for page, start in (("README.md", ""), ("docs/plots.md", "stages:\n")):
        (job,) = [text for language, text in blocks(clweave.root / page) if language == "yaml"]
        (clweave.folder / "job.yaml").write_text(start + job)
        assert "plot" in clweave("check", "job.yaml").stdout


def test_the_readme_shows_what_its_first_command_makes(clweave):
    printed = clweave("run", clweave.root / "pipelines" / "spectrum.yaml").stdout
    assert blocks(clweave.root / "README.md")[0][1] == "$ scripts/run.sh\n" + printed

    def line(file):
        """The top of the blue line in each twelfth of the picture. Fonts may shift it a little."""
        picture = pixels(file)
        blue = picture[..., 2] - picture[..., 0] > 100
        return [part.any(1).argmax() for part in np.split(blue, 12, axis=1)]

    shown = line(clweave.root / "docs" / "spectrum.png")
    np.testing.assert_allclose(line(clweave.folder / "power.png"), shown, atol=12)

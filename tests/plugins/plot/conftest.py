import pytest
from pictures import Plot, pixels


@pytest.fixture
def draw(clweave):
    """Plots the last stage or input as SVG. With `png`, the result has those pixels too."""

    def run(options="", stages=(), png=False, **inputs):
        paths = ["a.svg", "a.png"] if png else ["a.svg"]
        plots = [f"op: plot, path: {path}, {options}" for path in paths]
        done = clweave("run", clweave.pipeline([*stages, *plots], **inputs))
        plot = Plot(clweave.folder / "a.svg")
        plot.stderr = done.stderr
        plot.png = pixels(clweave.folder / "a.png") if png else None
        return plot

    return run

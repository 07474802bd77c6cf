"""Reads a plot as a person would: by the numbers written along its axes."""

import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
from PIL import Image

SVG = "{http://www.w3.org/2000/svg}"


def pixels(file):
    """[rows, columns, 3]"""
    return np.asarray(Image.open(file).convert("RGB")).astype(int)


def number(text):
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return None


def fit(ticks, log=False):
    """From pixels to values, for ticks that must lie on one straight line."""
    at, values = np.array(ticks).T
    assert len(at) >= 2
    values = np.log10(values) if log else values
    slope = (values[-1] - values[0]) / (at[-1] - at[0])
    assert np.abs((values - values[0]) / slope - (at - at[0])).max() < 0.05

    def value(pixel):
        level = values[0] + slope * (np.asarray(pixel) - at[0])
        return 10**level if log else level

    return value


class Plot:
    """An SVG file."""

    def __init__(self, file):
        self.root = ElementTree.parse(file).getroot()
        self.labels = list(self.root.iter(SVG + "text"))
        self.texts = [label.text for label in self.labels]
        boxes = [r for r in self.root.iter(SVG + "rect") if r.get("fill") == "#ffffff"]
        self.left, self.top, self.width, self.height = (
            int(boxes[1].get(key)) for key in ("x", "y", "width", "height")
        )

    def ticks(self, axis):
        """(pixel, value) for each tick of "x", "y" or "bar"."""
        anchor = {"x": "middle", "y": "end", "bar": "start"}[axis]
        found = []
        for label in self.labels:
            if label.get("text-anchor") == anchor and number(label.text) is not None:
                # The middle of a digit is a third of the font's size above its baseline.
                middle = float(label.get("y")) - float(label.get("font-size")) / 3
                found.append((float(label.get("x")) if axis == "x" else middle, number(label.text)))
        return found

    def runs(self):
        """For each line, its unbroken runs as arrays of pixels [points, 2]. Dots are left out."""
        paths = [p for p in self.root.iter(SVG + "path") if float(p.get("stroke-width")) < 2]
        return [
            [
                np.array(re.findall(r"([^L,]+),([^Lh]+)", run), float)
                for run in path.get("d").split("M")[1:]
            ]
            for path in paths
        ]

    def lines(self, log=False):
        """Each line as (x values, y values)."""
        x, y = fit(self.ticks("x")), fit(self.ticks("y"), log)
        spots = [np.concatenate(runs) for runs in self.runs()]
        return [(x(line[:, 0]), y(line[:, 1])) for line in spots]

    def images(self):
        """The colour bar, then the cells."""
        links = [i.get("{http://www.w3.org/1999/xlink}href") for i in self.root.iter(SVG + "image")]
        return [pixels(io.BytesIO(base64.b64decode(x.split(",")[1], validate=True))) for x in links]

    def cells(self, shape=None, log=False):
        """The x of each column, the y of each row from the top, and what the bar makes of them.

        These are the pixels, or else the middles of the cells of a grid of this shape.
        """
        bar, cells = self.images()
        assert cells.shape[:2] == (self.height, self.width)
        down, across = ((np.arange(n) + 0.5) / n for n in shape or cells.shape[:2])
        cells = cells[np.ix_((down * self.height).astype(int), (across * self.width).astype(int))]
        _, first, index = np.unique(cells @ [65536, 256, 1], True, True)
        colours = cells.reshape(-1, 3)[first]
        distance = np.abs(colours[:, None] - bar[None, :, 0]).sum(-1)
        values = fit(self.ticks("bar"), log)(self.top + distance.argmin(1) + 0.5)
        values[distance.min(1) > 10] = np.nan
        x = fit(self.ticks("x"))(self.left + across * self.width)
        y = fit(self.ticks("y"))(self.top + down * self.height)
        return x, y, values[index].reshape(cells.shape[:2])

    def inside(self, picture):
        """The data's box in the pixels of the same plot as PNG."""
        return picture[self.top : self.top + self.height, self.left : self.left + self.width]

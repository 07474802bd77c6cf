"""What `clweave plan` says of a pipeline. It builds no kernel, so it is quick at any size."""

import re
from dataclasses import dataclass


@dataclass
class Group:
    kernels: int
    title: str
    stages: list
    writes: list  # of (type, reason)


@dataclass
class Plan:
    text: str
    groups: list

    @property
    def kernels(self):
        return sum(group.kernels for group in self.groups)

    @property
    def titles(self):
        return [group.title for group in self.groups]

    @property
    def written(self):
        return [type for group in self.groups for type, _ in group.writes]

    @property
    def reasons(self):
        return [reason for group in self.groups for _, reason in group.writes]


def parse_plan(text):
    groups = []
    for line in text.splitlines():
        if head := re.fullmatch(r" *\d+  (\d+) kernels? +(.*) \(stages? (.*)\)", line):
            stages = [int(number.split(".")[0]) for number in head[3].split(",")]
            groups.append(Group(int(head[1]), head[2], stages, []))
        elif written := re.fullmatch(r" +writes (.*?): (.*)", line):
            groups[-1].writes.append(written.groups())
    return Plan(text, groups)


def plan(clweave, stages, *flags, **inputs):
    """Plans the stages and a `write` after them."""
    job = clweave.pipeline([*stages, "op: write, path: out.npy"], **inputs)
    return parse_plan(clweave("plan", job, *flags).stdout)


def ramp(shape, dtype="float32"):
    """A source with the id x, which fuses into whatever reads it."""
    return f"op: generate, shape: {list(shape)}, dtype: {dtype}, expr: i, id: x"

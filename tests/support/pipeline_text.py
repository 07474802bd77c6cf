"""Pipelines given as text, for tests of the language itself."""

import re

RAMP = "{op: generate, shape: 4, expr: i, id: ramp}"


def stages(*lines):
    return "stages:\n" + "".join(f"  - {line}\n" for line in lines)


def submit(clweave, text, *flags, command="check", **options):
    """Saves `text` as job.yaml and runs a command on it, for no longer than a refusal may take."""
    (clweave.folder / "job.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return clweave(command, "job.yaml", *flags, prefix=["timeout", "60"], **options)


def shapes(clweave, text, *flags):
    """The shape of each array that `check` lists."""
    listing = submit(clweave, text, *flags).stdout
    return re.findall(r"\w(\[.*?\])", listing)


def assert_refused(clweave, marked, words, *flags):
    """`marked` has a » before the place at which the error must point."""
    before = marked[: marked.index("»")].split("\n")
    message = submit(clweave, marked.replace("»", ""), *flags, status=2).stderr
    assert message.startswith(f"job.yaml:{len(before)}:{len(before[-1]) + 1}: error: "), message
    assert words in message

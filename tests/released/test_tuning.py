"""A tuning that the release stored, under a small GPU's limits, still shapes the kernel."""

import shutil

from released import FROZEN
from transforms import check_transforms
from tunings import digest, store_tuning


def kernels(clweave):
    shutil.rmtree(clweave.folder / "kernels", ignore_errors=True)
    source = "op: random, shape: [7, 96], dtype: complex64"
    clweave("plan", clweave.pipeline([source, "op: fft", "op: print"]), "--kernels", "kernels")
    return "".join(path.read_text() for path in sorted(clweave.folder.glob("kernels/*")))


def test_every_setting_of_a_stored_tuning_is_used(gpu_shaped):
    whole_key = (FROZEN / "tuning" / "key.txt").read_text()
    name, key = digest(whole_key), whole_key.splitlines()[-1]
    first_line, choice = (FROZEN / "tuning" / name).read_text().split("\n")
    # So store_tuning writes this very entry, but for the device in its key.
    assert first_line == f"clweave 1 {digest(name + digest(choice))}"

    texts = set()
    for stored in ["", *choice.split(","), choice]:
        store_tuning(gpu_shaped, key, stored)
        texts.add(kernels(gpu_shaped))
    assert len(texts) == 4
    check_transforms(gpu_shaped, [("fft", "float32", 96, 7, 1)])

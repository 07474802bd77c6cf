"""Uses each library that a wheel carries. scripts/try_wheel.sh runs this in a bare system."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import clweave as cw
import numpy as np

NO_DRIVER = "import clweave; clweave.asarray([1])"
site = Path(cw.__file__).parent.parent
os.chdir(tempfile.mkdtemp())

samples = np.float32(np.sin(np.arange(256)) / 2)
x = cw.asarray(samples, rate=8000)
spectrum = abs(cw.ops.rfft(x))
assert np.allclose(spectrum, abs(np.fft.rfft(samples)), atol=1e-4)
for name in ("x.flac", "x.h5", "x.csv"):
    cw.ops.write(x, path=name)
    assert np.allclose(cw.ops.read(path=name).numpy().ravel(), samples, atol=1e-4), name

# With no font, all letters would look alike.
for title in ("ab", "ba"):
    cw.ops.plot(spectrum, path=f"{title}.png", title=title)
assert Path("ab.png").read_bytes() != Path("ba.png").read_bytes()

np.save("input0.npy", samples)
Path("job.yaml").write_text(cw.to_yaml(spectrum))
subprocess.run([site / "clweave/bin/clweave", "run", "job.yaml"], check=True)
assert np.allclose(np.load("output0.npy"), spectrum, atol=1e-4)

os.mkdir("none")
env = os.environ | {"OCL_ICD_VENDORS": "none/", "PYTHONPATH": str(site)}
done = subprocess.run([sys.executable, "-c", NO_DRIVER], env=env, capture_output=True, text=True)
assert "pocl-opencl-icd" in done.stderr, done.stderr
print("The wheel works.")

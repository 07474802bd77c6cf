"""libclweave from a moved install, as docs/embedding.md uses it."""

import re
import subprocess


def test_the_examples_build_against_a_moved_install_that_exports_only_the_headers(clweave):
    def output(*command):
        return subprocess.check_output(command, cwd=clweave.folder, env=clweave.env, text=True)

    page = (clweave.root / "docs/embedding.md").read_text()
    blocks = re.findall(r"^```\w+\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    blocks[1] += "add_executable(arrays arrays.cpp)\ntarget_link_libraries(arrays clweave::clweave)"
    names = ["power.yaml", "CMakeLists.txt", "power.cpp", "arrays.cpp"]
    for name, text in zip(names, blocks, strict=True):
        (clweave.folder / name).write_text(text)
    output("cmake", "--install", clweave.build, "--prefix", "first")
    prefix = (clweave.folder / "first").rename(clweave.folder / "moved")
    output("cmake", "-G", "Ninja", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", "build")
    assert output("build/power").split() == [str((16 * gain) ** 2) for gain in (1, 2, 3)]
    assert output("build/arrays") == "0 4 0\n"

    symbols = output(
        "nm", "--dynamic", "--defined-only", "--demangle", prefix / "lib/libclweave.so"
    )
    assert "clweave::Pipeline::run" in symbols
    public = r"clweave::(PipelineError|(Pipeline|PipelineStream|Array|Session)::(?!State))"
    for line in symbols.splitlines():
        assert re.match(r"\w+ \w ([a-z ]+ for )?" + public, line), line

    (prefix / "lib/clweave/fft.so").unlink()
    done = subprocess.run("build/power", cwd=clweave.folder, capture_output=True, text=True)
    assert done.returncode == 2
    assert "power.yaml:6:10: error: stage 3 (rfft): unknown operation" in done.stderr

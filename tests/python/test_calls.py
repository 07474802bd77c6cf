"""Errors, settings, threads and signals."""

import pickle

import numpy as np
import pytest

COPY = {
    "stages": [
        {"op": "read", "path": "x.npy", "id": "x"},
        {"op": "write", "path": "y.npy", "id": "w"},
    ]
}

# A job of many chunks.
CUT = """
import os, threading, clweave, numpy as np
stages = [{"op": "read", "path": "x.npy", "id": "x"}, {"op": "map", "expr": "2 * x", "id": "y"},
          {"op": "write", "path": "y.npy"}]
pipeline = clweave.Pipeline({"stages": stages}, outputs=["y"], memory=2**16, checkpoint="saved")
x = np.arange(2**17, dtype=np.float32)
"""


@pytest.mark.parametrize(
    ("stages", "status"),
    [
        (["op: read, path: absent.npy"], 2),
        (["op: window, kind: han"], 2),
        (["op: map, expr: x + sine(x)"], 2),
        (["op: map, expr: 2 * x, id: y", "op: check, in: [x, y]"], 1),
    ],
)
def test_an_error_has_the_text_and_status_of_the_command_line(package, clweave, stages, status):
    job = clweave.pipeline([*stages, "op: print"], x=np.ones(4, np.float32))
    with pytest.raises(package.Error) as caught:
        package.run(clweave.folder.joinpath(job).relative_to(clweave.folder))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (f"{error}\n", error.status) == (clweave("run", job, status=status).stderr, status)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {"xx": 1}}, "no stage gives the input 'xx'; did you mean 'x'"),
        ({"outputs": ["power"]}, "no stage gives the output 'power'; choose from w, x"),
        ({"inputs": {"w": 1}}, "names a sink"),
        ({"params": {"size": 1}}, "no parameter 'size'"),
        ({"inputs": {"x": 1}, "devices": "99"}, "99"),
        ({"memory": "2 GiG"}, "memory: '2 GiG' is not a size"),
        ({"source": "absent.yaml"}, "absent.yaml: error: cannot read the pipeline"),
        ({"source": {"stages": COPY["stages"][:1]}}, "nothing would run"),
        ({"source": {"stages": [{"op": "read", "path": None}]}}, "<dict>:2:.*path"),
    ],
)
def test_a_wrong_request_is_refused(package, arguments, message):
    with pytest.raises(package.Error, match=message) as caught:
        package.run(**{"source": COPY} | arguments)
    assert caught.value.status == 2


def test_a_bare_list_of_stages_is_refused(package):
    with pytest.raises(TypeError, match='write {"stages"'):
        package.run(COPY["stages"])


def test_plugin_paths(package, clweave):
    job = {"stages": [COPY["stages"][0], {"op": "softclip"}]}
    with pytest.raises(package.Error, match="unknown operation"):
        package.Pipeline(job)
    package.Pipeline(job, plugin_paths=[clweave.build / "lib/test_plugins/softclip"])


def test_another_thread_runs_meanwhile_and_ctrl_c_ends_a_run_that_then_resumes(script, clweave):
    # The timer's thread can send the signal only while the run has released the GIL.
    text = """
import glob, signal, time
def interrupt():
    while not glob.glob("saved/*"):
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    pipeline({"x": x})
except KeyboardInterrupt:
    print("interrupted", os.path.exists("y.npy"))
os.environ["FAULT_MS"] = "0"
try:
    pipeline({"x": x}, ["x"])
except clweave.Error as error:
    assert "a different pipeline" in str(error)
    print("other outputs refused")
print(np.array_equal(pipeline({"x": x})["y"], 2 * x), glob.glob("saved/*"))
"""
    faults = {"LD_PRELOAD": f"{clweave.build}/lib/libfaults.so libOpenCL.so.1", "FAULT_MS": "300"}
    printed = script(CUT + text, **faults).splitlines()
    assert printed == ["interrupted False", "other outputs refused", "True []"]


def test_a_forked_child_gets_an_error_and_does_not_hang(script):
    text = """
import warnings
warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)  # from Python 3.12
pipeline({"x": x}, ["x"])
if os.fork() == 0:
    try:
        pipeline({"x": x}, ["x"])
    except clweave.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "was forked" in script(CUT + text)


def test_python_ends_well_while_a_daemon_thread_calls(script):
    text = """
copy = clweave.Pipeline({"stages": stages[:2]}, outputs=["y"])
called = threading.Event()
def call():
    while copy({"x": x}):
        called.set()
threading.Thread(target=call, daemon=True).start()
print(called.wait())
"""
    assert script(CUT + text) == "True\n"

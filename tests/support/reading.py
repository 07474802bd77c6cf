"""Several files read by one job, and what reading costs."""


def read_all(clweave, reads, flags=()):
    """The result of each `read`, which is given as the text of its options."""
    stages = [f"op: read, {options}, id: x{k}" for k, options in enumerate(reads)]
    return clweave.run(stages, [f"x{k}" for k in range(len(stages))], flags)


def first_line(clweave, options, command="check"):
    """Of the message that refuses a `read`, without the excerpt of the pipeline."""
    lines = clweave.refusal([f"op: read, {options}", "op: print"], command).splitlines()
    return next(line for line in lines if ": error: " in line)


def peak_bytes(clweave, options, command="check", status=0):
    job = clweave.pipeline([f"op: read, {options}", "op: write, path: /dev/null"])
    flags = ["--memory", "8MiB"] if command == "run" else []
    done = clweave(command, job, *flags, status=status, prefix=["time", "-f", "%M"])
    return 1024 * int(done.stderr.split()[-1])

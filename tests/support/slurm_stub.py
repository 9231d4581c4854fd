"""SLURM's commands, enough for Snakemake's real executor. Called as `slurm_stub.py COMMAND ...`.

Each job is a file in $STUB_QUEUE. `fates.json` there lists (pattern, fate): the first submission
that matches a pattern uses it up, and gets that state without running, or is REFUSED.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

QUEUE = Path(os.environ["STUB_QUEUE"])


def value(arguments, flag):
    return arguments[arguments.index(flag) + 1]


def sbatch(*arguments):
    (wrap,) = [each.removeprefix("--wrap=") for each in arguments if each.startswith("--wrap=")]
    line = " ".join(each for each in arguments if not each.startswith("--wrap="))
    fates = json.loads((QUEUE / "fates.json").read_text())
    state = "COMPLETED"
    if matches := [each for each in fates if re.search(each[0], line)]:
        state = matches[0][1]
        if state != "REFUSED":
            fates.remove(matches[0])
            (QUEUE / "fates.json").write_text(json.dumps(fates))
    else:
        with Path(value(arguments, "--output").replace("%j", str(os.getpid()))).open("w") as log:
            done = subprocess.run(["sh", "-c", wrap], cwd=value(arguments, "-D"), stderr=log)
        state = "FAILED" if done.returncode else state
    job = {"line": line, "name": value(arguments, "--job-name"), "state": state}
    (draft := QUEUE / f"{os.getpid()}.draft").write_text(json.dumps(job))
    draft.rename(draft.with_suffix(".job"))
    if state == "REFUSED":
        sys.exit("sbatch: error: Requested node configuration is not available")
    print(os.getpid())


def srun(*arguments):
    command = arguments[arguments.index("-m") - 1 :]
    os.execv(command[0], command)


def squeue(*arguments):
    for path in QUEUE.glob("*.job"):
        job = json.loads(path.read_text())
        if "--states=all" in arguments:
            print(f"{path.stem}|{job['state']}")
        elif job["state"] == "PENDING":
            print(f"{path.stem}|{job['name']}|PENDING|Priority")


def scancel(*ids):
    for path in (QUEUE / f"{each}.job" for each in ids):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"state": "CANCELLED"}))


def sinfo(*arguments):
    limits = "main*|infinite|64000\nshort|15:00|3000\nlong|2-00:00:00|512000"
    print(limits if "%P|%l|%m" in arguments else "main*")


ANSWERS = {"scontrol": "MinJobAge = 300 sec", "sacctmgr": "lab", "sacct": ""}
COMMANDS = {each.__name__: each for each in (sbatch, srun, squeue, scancel, sinfo)}

if __name__ == "__main__":
    COMMANDS.get(sys.argv[1], lambda *_: print(ANSWERS[sys.argv[1]]))(*sys.argv[2:])

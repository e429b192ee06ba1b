"""Running Snakemake as a user would."""

import os
import re
import subprocess
import sys


def snakemake(folder, *arguments, status=0, **variables):
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", *arguments],
        cwd=folder,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == status, done.stdout[-4000:]
    return done.stdout


def job_counts(output):
    counts = re.findall(r"(?m)^(\w+) +(\d+)$", output)
    return {rule: int(count) for rule, count in counts if rule != "total"}

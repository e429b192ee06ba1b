"""An account without privileges, as a cluster's user has, and commands run under it."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

# How this machine reaches packages and models. The user needs the same.
INHERITED = ("PIP_", "CONDA_", "HF_HUB_", "SSL_CERT_", "REQUESTS_CA_", "CURL_CA_", "OPENBLAS_")


@dataclass(frozen=True)
class User:
    name: str
    home: Path
    environment: dict
    # A command that must come first, while we are still root.
    entry: tuple = ()

    def using(self, *folders, **variables):
        """This user, with more folders at the front of PATH and more variables."""
        path = os.pathsep.join([*map(str, folders), self.environment["PATH"]])
        return replace(self, environment=self.environment | variables | {"PATH": path})

    def own(self, path):
        subprocess.run(["chown", "-R", f"{self.name}:", path], check=True)
        return path

    def start(self, *command, cwd=None, **options):
        become = ["setpriv", "--reuid", self.name, "--regid", self.name, "--clear-groups"]
        return subprocess.Popen(
            [*self.entry, *become, *map(str, command)],
            cwd=cwd or self.home,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *command, cwd=None, status=0):
        """Everything that the command printed."""
        process = self.start(*command, cwd=cwd, stdout=subprocess.PIPE)
        output, _ = process.communicate(timeout=900)
        assert process.returncode == status, output[-8000:]
        return output


@contextmanager
def ordinary_user(home):
    name = f"modelshield{os.getpid()}"
    # A system account gets no subordinate ids, and nor do the users of most clusters.
    subprocess.run(["useradd", "--system", "--user-group", "--home-dir", home, name], check=True)
    inherited = {
        key: value
        for key, value in os.environ.items()
        if key.startswith(INHERITED) or key.lower().endswith("_proxy")
    }
    basics = {"HOME": str(home), "USER": name, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    user = User(name, home, inherited | basics)
    try:
        user.own(home)
        yield user
    finally:
        left = [p for p in psutil.process_iter(["username"]) if p.info["username"] == name]
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(left, timeout=10)
        subprocess.run(["userdel", "--force", name], check=False)
        shutil.rmtree(home, ignore_errors=True)

"""A real SLURM of one node. Its GPUs are empty device files, and it has no network."""

import os
import secrets
import shutil
import socket
import stat
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
ReturnToService=2
KillWait=5
MinJobAge=7200
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=16 RealMemory=500000 Gres=gpu:a100:2
PartitionName=main Nodes=ALL Default=YES
PartitionName=cpu Nodes=ALL
PartitionName=gpu Nodes=ALL
"""


def wait_for(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.2)
    return result


def jobs(user, folder):
    """What SLURM knows of each job that was submitted from `folder`, oldest first."""
    lines = user.run("scontrol", "show", "jobs", "--oneliner").splitlines()
    found = [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines]
    wanted = [job for job in found if job.get("WorkDir") == str(folder)]
    return sorted(wanted, key=lambda job: int(job["JobId"]))


@contextmanager
def one_node(folder, user):
    """Yield `user`, logged in to a new cluster."""
    _configure(folder)
    variables = {"SLURM_CONF": str(folder / "slurm.conf")}
    with ExitStack() as stack:

        def daemon(*command):
            log = stack.enter_context((folder / "daemons.log").open("a"))
            process = subprocess.Popen(command, env=os.environ | variables, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        # SLURM resolves no address unless the machine has one besides 127.0.0.1.
        network = "ip link set lo up && ip address add 127.0.0.2/8 dev lo"
        munge = (
            f"munged --foreground --force --socket {folder}/munge.socket --key-file {folder}/key "
            f"--pid-file {folder}/munge.pid --seed-file {folder}/munge.seed"
        )
        first = daemon("unshare", "--net", "sh", "-c", f"{network} && exec {munge}")
        wait_for((folder / "munge.socket").exists, 60)
        entry = ("nsenter", f"--net=/proc/{first.pid}/ns/net")
        daemon(*entry, "slurmctld", "-D")
        daemon(*entry, "slurmd", "-D")

        member = replace(user, entry=entry).using(folder / "bin", **variables)
        wait_for(lambda: "idle\n" in member.run("sh", "-c", "sinfo --format %T || true"), 120)
        try:
            yield member
        finally:
            member.run("scancel", "--user", user.name)
            wait_for(lambda: not member.run("squeue", "--noheader"), 120)


def _configure(folder):
    for part in ["state", "spool", "bin"]:
        (folder / part).mkdir(parents=True)
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=host, folder=folder))
    (folder / "gres.conf").write_text(f"Name=gpu Type=a100 File={folder}/gpu[0-1]\n")
    for number in range(2):
        os.mknod(folder / f"gpu{number}", stat.S_IFCHR | 0o666, os.makedev(1, 3))
    (folder / "key").write_bytes(secrets.token_bytes(128))
    (folder / "key").chmod(0o600)
    # Snakemake's job step drops SLURM_CONF, which a real site has no need of.
    srun = folder / "bin" / "srun"
    srun.write_text(f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"\n')
    srun.chmod(0o755)

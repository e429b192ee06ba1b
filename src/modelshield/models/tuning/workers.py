"""Running one function in several processes that form a torch process group on this node."""

import uuid
from collections.abc import Callable

import torch.distributed as dist
from torch.distributed.launcher.api import LaunchConfig, elastic_launch

from modelshield.errors import InputError


def run_in_workers(work: Callable[[], None], processes: int) -> None:
    """One process needs no workers. They end when this process does, even by `kill -9`."""
    if processes == 1:
        work()
        return
    config = LaunchConfig(
        min_nodes=1,
        max_nodes=1,
        nproc_per_node=processes,
        run_id=uuid.uuid4().hex,
        rdzv_backend="c10d",
        rdzv_endpoint="127.0.0.1:0",  # Any free port, since other jobs share the node.
        local_addr="127.0.0.1",
        max_restarts=0,
    )
    if complaint := elastic_launch(config, _work)(work)[0]:
        raise InputError(complaint)


def _work(work: Callable[[], None]) -> str | None:
    """Hand back the message of an InputError, which all workers meet at the same point."""
    complaint = None
    try:
        work()
    except InputError as error:
        complaint = str(error)
    dist.barrier()
    dist.destroy_process_group()
    return complaint

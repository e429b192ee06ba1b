"""How much memory a job may still take."""

from collections.abc import Iterator
from pathlib import Path

import psutil
import torch


def free_memory(device: torch.device) -> int:
    """Bytes, within the limits that SLURM or a container has set."""
    if device.type == "cuda":
        idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + idle
    return min([int(psutil.virtual_memory().available), *cgroup_headroom(Path("/"))])


def cgroup_headroom(root: Path) -> Iterator[int]:
    """What is left under the limit of this process's control group, and of each one above it."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, group = line.split(":", 2)
        if controller not in _FILES:
            continue
        limit_file, used_key = _FILES[controller]
        path = Path(group.lstrip("/"))
        for level in (path, *path.parents):
            folder = root / "sys/fs/cgroup" / controller / level
            if (folder / limit_file).exists():
                limit = (folder / limit_file).read_text().strip()
                stat = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                if limit != "max":
                    yield int(limit) - int(stat[used_key])


# For cgroups v2 and v1: the limit, and the part of the usage that is not reclaimable file cache.
_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}

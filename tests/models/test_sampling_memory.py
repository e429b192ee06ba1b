import pytest

from modelshield.models.sampling.memory import cgroup_headroom

V2 = {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/memory.max": "1000\n",
    "sys/fs/cgroup/job/memory.stat": "anon 300\nfile 650\n",
    "sys/fs/cgroup/job/step/memory.max": "max\n",
    "sys/fs/cgroup/job/step/memory.stat": "anon 200\nfile 650\n",
}
# A container sees its own group as the root.
V1 = {
    "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
    "sys/fs/cgroup/memory/memory.stat": "total_cache 650\ntotal_rss 300\n",
}


@pytest.mark.parametrize(("files", "expected"), [(V2, [700]), (V1, [700]), ({}, [])])
def test_headroom_is_a_groups_limit_less_what_cannot_be_reclaimed(files, expected, tmp_path):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cgroup_headroom(tmp_path)) == expected

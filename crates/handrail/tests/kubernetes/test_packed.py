"""A pool whose pods each hold many desktops, under bubblewrap in a user namespace."""

import pytest

from cluster import Release, do_the_main_job, shell, use_the_browser

PACKED = {"replicas": 1, "packed": {"enabled": True, "desktops": 3}, "egress": [{"ports": [{"port": 443}]}]}
SCALED = {"autoscaling": {"enabled": True}}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    values = {"pools": {"default": None, "packed": PACKED | SCALED}}
    release = Release("packed", "privileged", tmp_path_factory.mktemp("packed"), values)
    yield release
    release.remove()


def test_desktops_share_a_pod_and_see_neither_each_other_nor_the_worker(release):
    assert [machine["name"] for machine in release.machines() if "pool" in machine] == ["packed"]
    with release.start("packed", app="mousepad") as first, release.start("packed") as second:
        assert release.pod_of(first) == release.pod_of(second)
        assert release.counts("packed") == {"workers": 1, "busy": 2, "free": 1, "queued": 0}
        do_the_main_job(first)
        use_the_browser(second)
        assert shell(second, "find / -name note.txt -o -name join.json -o -path /mnt/secrets 2>/dev/null") == ""
        assert shell(second, "tail -n +3 /proc/net/dev | cut -d : -f 1").split() == ["lo"]


def test_the_cluster_accepts_the_autoscaler_and_the_network_policies(release):
    target = "jsonpath={.spec.metrics[0].external.target.averageValue}"
    assert release.kubectl("get", "hpa", "fleet-packed", "-o", target) == "2250m"
    assert len(release.kubectl("get", "networkpolicy", "-o", "name").split()) == 3

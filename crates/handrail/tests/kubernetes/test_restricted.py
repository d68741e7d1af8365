"""A pool whose pods pass the `restricted` Pod Security Standard, in which each desktop has a container of its own."""

import json
import os
from pathlib import Path

import pytest

import handrail
from cluster import Release, do_the_main_job, shell, use_the_browser, wait_until

ONE_WORKER = {"pools": {"default": {"replicas": 1, "desktop": {"diskSize": "300Mi"}}}}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    release = Release("restricted", "restricted", tmp_path_factory.mktemp("restricted"), ONE_WORKER)
    yield release
    release.remove()


def restarts(release):
    (pod,) = release.worker_pods().values()
    return sum(container["restartCount"] for container in pod["status"]["containerStatuses"])


def test_an_agent_s_token_does_the_main_job(release):
    token = release.on_hub("token", "create", "agent", "--role", "agent", "--machine", "default")
    with release.start(token=token, app="mousepad") as desktop:
        do_the_main_job(desktop)
        pool = next(machine for machine in release.machines() if machine["name"] == "default")
        assert "Mousepad" in [app["name"] for app in pool["apps"]]
        assert 'handrail_pool_desktops{pool="default",state="busy"} 1' in release.get("/metrics")
        assert desktop.stop()["cleanup"]["complete"] is True


def test_the_browser_works(release):
    with release.start() as desktop:
        use_the_browser(desktop)
        if folder := os.environ.get("HANDRAIL_PICTURES"):
            desktop.screenshot(Path(folder, "kubernetes-browser.png"))


def test_programs_files_and_limits_work_as_anywhere(release):
    with release.start(env={"GREETING": "hello"}) as desktop:
        desktop.write_file("folder/script", "#!/bin/sh\necho $GREETING; echo $$ >pid; exit 3")
        ran = desktop.run("folder/script")
        assert (ran["exit_code"], ran["stdout"]) == (3, "hello\n")
        with pytest.raises(handrail.HandrailError, match="timeout"):
            desktop.run("sh -c 'sleep 600 & echo $! >pid; wait'", timeout_ms=1500)
        wait_until("the program is gone", lambda: shell(desktop, "test -e /proc/$(cat pid) || echo gone"))
        with pytest.raises(handrail.HandrailError, match="launch_failed"):
            desktop.launch("ls absent")
        assert "absent" in desktop.logs()
        with pytest.raises(handrail.HandrailError, match="resource_exhausted.*files"):
            desktop.run("dd if=/dev/zero of=large bs=1M")


def test_a_desktop_cannot_read_its_worker_s_credential(release):
    with release.start() as desktop:
        stored = release.kubectl(
            "exec", release.pod_of(desktop), "-c", "worker", "--", "cat", ".local/state/handrail/join.json"
        )
        # The whole secrets would find themselves, in the search's own command line.
        starts = [json.loads(stored)["credential"][:30], release.secret("fleet-secrets", "pool-default")[:30]]
        patterns = " ".join(f"-e '{start}.'" for start in starts)
        places = "/home /tmp /run /var /mnt /etc /dev/shm /proc/[0-9]*/environ /proc/[0-9]*/root/home"
        desktop.write_file("planted", starts[0] + "x")
        assert shell(desktop, f"grep -r -l -s -D skip {patterns} {places} | grep -v planted; cat planted") == (
            starts[0] + "x"
        )
        assert "join" not in shell(desktop, "cat /proc/[0-9]*/cmdline")
        assert shell(desktop, "ls /mnt; ls /proc/1/fd/3/ /proc/1/root/ 2>/dev/null") == "desktop\n"


def test_nothing_is_left_for_the_next_session(release):
    places = "/home/agent /tmp /var/tmp /run /dev/shm /dev/mqueue"
    look = f"""
        find {places} -name 'left*'; cat /dev/termination-log
        tail -q -n +2 /proc/sysvipc/sem /proc/sysvipc/msg
        grep -a -l 'sleep.[9]99' /proc/[0-9]*/cmdline
    """
    before = restarts(release)
    with release.start() as first:
        pod = release.pod_of(first)
        leave = f"""
            for place in {places}; do touch $place/left; done
            mkdir -p left-locked/deep; chmod 0 left-locked/deep left-locked
            mkdir -p left-deep/$(yes d | head -1500 | tr '\\n' /)
            echo left >/dev/termination-log; ipcmk -Q -S 1 >/dev/null
            setsid sleep 999 >/dev/null 2>&1 </dev/null &
            kill -TERM 1; kill -STOP 1; kill -KILL 1
        """
        shell(first, leave)
        assert len(shell(first, look).splitlines()) == 12
    with release.start() as second:
        assert release.pod_of(second) == pod
        assert shell(second, look) == ""
    assert restarts(release) == before


def test_a_desktop_that_destroys_itself_or_meddles_costs_only_its_own_session(release):
    with release.start() as desktop:
        with pytest.raises(handrail.HandrailError):
            desktop.run("sh -c 'kill -KILL -1'")
        wait_until("it has closed", lambda: desktop.status()["state"] == "closed")
    before = restarts(release)
    with release.start() as desktop:
        assert desktop.run("prlimit --pid 1 --nofile=100:100")["exit_code"] == 0
    with release.start() as desktop:
        assert int(shell(desktop, "ulimit -n")) > 100
    wait_until("the restart is counted", lambda: restarts(release) == before + 1)


def test_a_program_that_passes_the_memory_limit_is_explained(release):
    with release.start() as desktop:
        with pytest.raises(handrail.HandrailError, match="resource_exhausted.*container's limit"):
            desktop.run("sh -c 'head -c 3G /dev/zero | tail'")
        assert shell(desktop, "echo alive") == "alive\n"


def test_doctor_knows_where_it_is(release):
    (pod,) = release.worker_pods()
    assert "other container" in release.kubectl("exec", pod, "-c", "worker", "--", "handrail", "doctor")
    assert "runs no desktops" in release.on_hub("doctor")


@pytest.mark.parametrize(
    ("mistake", "explanation"),
    [
        ({"hub": {"config": "[pools]\nqueue-second = 5"}}, "queue-second"),
        ({"poolDefaults": {"isolatedConfig": "widht = 5"}}, "pools.default.isolatedConfig"),
        ({"existingSecret": "fleet-secrets", "pools": {"extra": {}}}, "pool-extra"),
    ],
)
def test_an_upgrade_with_a_mistake_changes_nothing(release, mistake, explanation):
    def pods():
        return release.kubectl("get", "pods", "-l", "app.kubernetes.io/name", "-o", "jsonpath={..metadata.uid}")

    before = pods()
    with pytest.raises(AssertionError, match="fleet-check"):
        release.helm("upgrade", mistake)
    assert explanation in release.kubectl("logs", "job/fleet-check")
    assert pods() == before


@pytest.mark.parametrize(
    "mistake",
    [
        {"pools": {"default": {"replica": 5}}},
        {"image": {"repository": "registry.example:5000/handrail:1"}},
        {"poolDefaults": {"volumeMounts": [{"name": "data", "mountPath": "/mnt/data"}]}},
    ],
)
def test_values_that_would_be_ignored_or_fail_later_are_refused(release, mistake):
    with pytest.raises(AssertionError, match="schema"):
        release.helm("upgrade", mistake)

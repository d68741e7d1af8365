"""What operators and accidents do to a fleet while agents work on it."""

import contextlib
import json
import os
import signal
import threading
from dataclasses import dataclass, field

import pytest

import handrail
from cluster import Release, run, wait_until

PASSING_REASONS = {"machine_unavailable", "policy_stale", "outcome_unknown", "stale_observation", "controller_lost"}
"""The failures after which an agent looks again and goes on."""


@dataclass
class Agent:
    """Appends one number after another to a file on its desktop. The file then judges what its receipts have said."""

    desktop: handrail.Desktop
    pod: str
    confirmed: list = field(default_factory=list)
    refused: list = field(default_factory=list)
    failure: Exception | None = None
    is_done: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self):
        self.thread = threading.Thread(target=self._work, daemon=True)
        self.thread.start()

    def _work(self):
        number = 0
        needs_look = False
        while not self.is_done.wait(0.3):
            try:
                if needs_look:
                    self.desktop.observe(image=False)
                    needs_look = False
                number += 1
                self.desktop.run(f"sh -c 'echo {number} >>numbers; sleep 0.3'")
                self.confirmed.append(number)
            except handrail.HandrailError as error:
                if error.reason not in PASSING_REASONS:
                    self.failure = error
                    return
                if error.receipt and error.receipt["status"] == "refused":
                    self.refused.append(number)
                needs_look = True

    def wait_for_progress(self):
        count = len(self.confirmed)
        wait_until("the agent goes on", lambda: self.failure or len(self.confirmed) > count + 1)
        assert self.failure is None

    def finish(self):
        self.wait_for_progress()
        self.is_done.set()
        self.thread.join()
        written = [int(line) for line in self.desktop.read_file("numbers").split()]
        assert written == sorted(set(written)), "nothing ran twice"
        assert set(self.confirmed) <= set(written)
        assert not set(self.refused) & set(written)
        assert self.desktop.stop()["cleanup"]["complete"] is True


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    release = Release("operations", "restricted", tmp_path_factory.mktemp("operations"), {})
    yield release
    release.remove()


def start_agent(release):
    desktop = release.start()
    agent = Agent(desktop, release.pod_of(desktop))
    agent.wait_for_progress()
    return agent


def ending_pods(release):
    return {name for name, pod in release.worker_pods().items() if "deletionTimestamp" in pod["metadata"]}


def kill_pod(release, name):
    """Does to a worker what a node's failure does: its processes end at once, and it never comes back."""
    pod = release.worker_pods()[name]
    identifiers = [status["containerID"].split("//")[1] for status in pod["status"]["containerStatuses"]]
    # They are all stopped first, or the worker could outlive its desktop, and report that desktop's end.
    for identifier in identifiers:
        for line in run("ctr", "--namespace", "k8s.io", "tasks", "ps", identifier).splitlines()[1:]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(line.split()[0]), signal.SIGSTOP)
    release.kubectl("delete", "pod", name, "--grace-period=1")


def test_agents_work_on_through_scaling_an_upgrade_a_killed_worker_and_a_restart_of_the_hub(release):
    agents = [start_agent(release), start_agent(release)]

    # Scaling up serves a start that waits.
    waiting = threading.Thread(target=lambda: agents.append(start_agent(release)))
    waiting.start()
    wait_until("it waits", lambda: release.counts()["queued"] == 1)
    release.kubectl("scale", "deployment/fleet-default", "--replicas=3")
    waiting.join()
    assert len({agent.pod for agent in agents}) == 3

    # Scaling down drains.
    release.kubectl("scale", "deployment/fleet-default", "--replicas=2")
    (drained_pod,) = wait_until("a pod is to end", lambda: ending_pods(release))
    wait_until("it drains", lambda: "Draining" in release.kubectl("logs", drained_pod, "-c", "worker"))
    drained = next(agent for agent in agents if agent.pod == drained_pod)
    drained.finish()
    agents.remove(drained)
    wait_until("it has ended", lambda: drained_pod not in release.worker_pods())

    # An upgrade replaces the hub and every worker, and adds a pool.
    changed = {"podAnnotations": {"example/revision": "2"}}
    hub = {**changed, "hosts": ["hub.example", "192.0.2.1"]}
    release.helm("upgrade", {"hub": hub, "poolDefaults": changed, "pools": {"extra": {"replicas": 0}}})
    wait_until("the old workers are to end", lambda: ending_pods(release) == {agent.pod for agent in agents})
    release.kubectl("rollout", "status", "statefulset")
    for agent in agents:
        agent.wait_for_progress()
    assert release.counts("extra")["workers"] == 0
    victim = start_agent(release)
    agents.append(start_agent(release))

    kill_pod(release, victim.pod)
    release.kubectl("delete", "pod", "fleet-hub-0")
    for agent in agents:
        agent.wait_for_progress()
    wait_until("the killed worker's session is lost", lambda: victim.failure)
    assert victim.failure.reason == "worker_lost"
    assert victim.desktop.stop()["cleanup"]["complete"] is None

    # A hub that is killed has no time to end in order.
    (status,) = json.loads(release.kubectl("get", "pod", "fleet-hub-0", "-o", "json"))["status"]["containerStatuses"]
    run("ctr", "--namespace", "k8s.io", "tasks", "kill", "--signal", "SIGKILL", status["containerID"][13:])
    for agent in agents:
        agent.finish()

    wait_until("only the new workers are left", lambda: len(release.worker_pods()) == 2)
    wait_until("both are free", lambda: release.counts() == {"workers": 2, "busy": 0, "free": 2, "queued": 0})
    assert len([machine for machine in release.machines() if "/" in machine["name"]]) == 2
    endings = sorted((session["state"], session["state_reason"]) for session in release.sessions())
    assert endings == [("closed", "agent_stopped")] * 4 + [("closed", "worker_lost")]

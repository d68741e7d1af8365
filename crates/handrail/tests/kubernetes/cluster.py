"""Runs kubectl and Helm on the cluster that scripts/cluster has started."""

import base64
import json
import ssl
import subprocess
import time
import urllib.request
from pathlib import Path

import handrail

REPOSITORY = Path(__file__).parents[4]
CHART = REPOSITORY / "packaging/helm/handrail"
IMAGE = {"repository": "localhost/handrail", "tag": "test", "pullPolicy": "Never"}
TIMEOUT = 120
"""The longest that a test waits for anything, in seconds."""

SMALL = {"requests": {"cpu": "10m", "memory": "32Mi"}}
VALUES = {
    "image": IMAGE,
    "hub": {"resources": SMALL, "storage": {"size": "1Gi"}},
    "poolDefaults": {"resources": SMALL, "desktop": {"resources": SMALL}, "packed": {"resources": SMALL}},
}
"""The chart's defaults, but for requests that fit on a small node."""


def run(*command, stdin=None):
    """Runs a command that must succeed, and returns what it printed."""
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=2 * TIMEOUT)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def wait_until(description, condition):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + TIMEOUT
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"never came true: {description}"
        time.sleep(0.25)
    return outcome


class Release:
    """The chart, installed in a namespace of its own that enforces a Pod Security Standard."""

    def __init__(self, namespace, standard, folder, values):
        self.namespace = namespace
        self.url = f"https://fleet-hub.{namespace}.svc.cluster.local:8750"
        self.ca_file = folder / "ca.crt"
        run("kubectl", "create", "namespace", namespace)
        run("kubectl", "label", "namespace", namespace, f"pod-security.kubernetes.io/enforce={standard}")
        self._add_volume(folder / "volume")
        self._base_values = folder / "values.json"
        self._base_values.write_text(json.dumps(VALUES))
        self.helm("install", values)
        self.wait_for_rollout()
        self.ca_file.write_text(self.secret("fleet-tls", "ca.crt"))
        self.admin_token = self.secret("fleet-secrets", "admin-token")
        wait_until("the Service reaches the hub", self._is_reachable)

    def kubectl(self, *arguments):
        return run("kubectl", "--namespace", self.namespace, *arguments)

    def helm(self, verb, values):
        """Installs or upgrades the chart."""
        files = ["--values", str(self._base_values), "--values", "-"]
        run("helm", verb, "fleet", str(CHART), "--namespace", self.namespace, *files, stdin=json.dumps(values))

    def wait_for_rollout(self):
        self.kubectl("rollout", "status", "statefulset,deployment", f"--timeout={TIMEOUT}s")

    def secret(self, name, key):
        return base64.b64decode(json.loads(self.kubectl("get", "secret", name, "-o", "json"))["data"][key]).decode()

    def on_hub(self, *arguments):
        """Runs a `handrail` command in the hub's pod."""
        return self.kubectl("exec", "fleet-hub-0", "--", "handrail", *arguments).strip()

    def get(self, path):
        """Reads one of the admin's routes, as text."""
        request = urllib.request.Request(self.url + path, headers={"Authorization": f"Bearer {self.admin_token}"})
        context = ssl.create_default_context(cafile=self.ca_file)
        with urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        ).open(request, timeout=10) as response:
            return response.read().decode()

    def machines(self):
        return json.loads(self.get("/api/computer/machines"))["machines"]

    def counts(self, pool="default"):
        return next(machine["pool"] for machine in self.machines() if machine["name"] == pool)

    def sessions(self):
        return json.loads(self.get("/api/computer"))["sessions"]

    def pod_of(self, desktop):
        """Returns the name of the pod that a session is in."""
        machine = next(entry["machine"] for entry in self.sessions() if entry["session"] == desktop.session)
        return machine.split("/")[1].rsplit("_", 1)[0]

    def worker_pods(self):
        listed = self.kubectl("get", "pods", "--selector", "app.kubernetes.io/component=worker", "-o", "json")
        return {pod["metadata"]["name"]: pod for pod in json.loads(listed)["items"]}

    def start(self, machine="default", token=None, **options):
        token = token or self.admin_token
        return handrail.start(url=self.url, token=token, ca_file=self.ca_file, machine=machine, **options)

    def remove(self):
        """Ends every session, and deletes the pods without waiting for them."""
        self.on_hub("stop")
        run("kubectl", "delete", "namespace", self.namespace, "--wait=false")

    def _is_reachable(self):
        try:
            return self.machines()
        except OSError:
            return False

    def _add_volume(self, folder):
        """Provides the hub's volume, since this cluster has nothing that makes them."""
        folder.mkdir()
        on_any_node = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "kubernetes.io/os", "operator": "Exists"}]}]}
        volume = {
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {"name": self.namespace},
            "spec": {
                "capacity": {"storage": "1Gi"},
                "accessModes": ["ReadWriteOnce"],
                "local": {"path": str(folder)},
                "claimRef": {"namespace": self.namespace, "name": "state-fleet-hub-0"},
                "nodeAffinity": {"required": on_any_node},
            },
        }
        run("kubectl", "apply", "--filename", "-", stdin=json.dumps(volume))


def shell(desktop, script):
    """Runs a script on a desktop, and returns what it printed."""
    return desktop.run("sh", text=script).get("stdout", "")


def do_the_main_job(desktop):
    """Types a note into the open editor, saves it through the dialog, and checks the file."""
    desktop.type("Héllo, 你好")
    desktop.menu(["File", "Save As"], expect={"title": "Save As"})
    desktop.type("note.txt")
    desktop.click(name="Save", expect={"title": "note.txt"})
    assert desktop.read_file("note.txt").decode() == "Héllo, 你好"


def use_the_browser(desktop):
    """Fills in a page's form in Chromium, with the page as the judge."""
    page = "<meta charset=utf-8><title>Form</title><h1>你好 🚀</h1><input aria-label=Name id=field>"
    page += "<button onclick=\"document.title='Hello '+field.value\">Greet</button>"
    desktop.write_file("page.html", page)
    desktop.launch("chromium file:///home/agent/page.html", expect={"name": "Greet"}, timeout_ms=60_000)
    desktop.set_value("Ada", name="Name")
    desktop.click(name="Greet", expect={"title": "Hello Ada"})

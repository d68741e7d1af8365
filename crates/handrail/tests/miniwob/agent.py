"""All that a solver has: one Handrail session over MCP, with no pictures, and the tree's lines parsed."""

import json
import re
import subprocess
from dataclasses import dataclass, field

QUOTED = r'"(?:[^"\\]|\\.)*"'
LINE = re.compile(
    rf"(?P<indent> *)(?P<id>e\d+) (?P<role>\w+)(?: (?P<name>{QUOTED}))?(?: @(?P<x>-?\d+),(?P<y>-?\d+))?"
    rf"(?P<states>(?: [a-z]+)*?)(?: value=(?P<value>{QUOTED}))?(?: chars=\d+)?"
)
# The panel of scores, which every task has beside it.
SCORES = re.compile(r"Last reward|Last 10 average|Time left|Episodes done")


class Failed(Exception):
    """A call that Handrail refused, or that did not run to its end."""

    def __init__(self, reply):
        super().__init__(f"{reply['reason']}: {reply.get('detail', '')}")
        self.reason = reply["reason"]


@dataclass
class Line:
    """One line of a tree."""

    id: str
    depth: int
    role: str
    name: str
    x: int | None
    y: int | None
    states: list[str]
    value: str
    inside: list["Line"] = field(default_factory=list, repr=False)


class Lines(list):
    """Lines of a tree, in order."""

    def all(self, role=None, name=None, state=None):
        """Returns the lines with one of these roles, a name that matches this pattern, and this state."""
        return Lines(
            line
            for line in self
            if (role is None or line.role in role.split())
            and (name is None or re.search(name, line.name))
            and (state is None or state in line.states)
        )

    def first(self, role=None, name=None, state=None):
        return self.all(role, name, state)[0]

    def named(self, name, role=None):
        """Returns the lines that have exactly this name."""
        return self.all(role, f"^{re.escape(name)}$")

    def after(self, line):
        return Lines(self[self.index(line) + 1 :])

    def text(self):
        return " ".join(line.name for line in self.all("text label heading"))


def parse(tree):
    lines = Lines()
    for match in filter(None, map(LINE.fullmatch, tree.split("\n"))):
        name, value = (json.loads(match[part] or '""') for part in ("name", "value"))
        x, y = (int(match[axis]) if match[axis] else None for axis in "xy")
        depth = len(match["indent"]) // 2
        lines.append(Line(match["id"], depth, match["role"], name, x, y, match["states"].split(), value, Lines()))
    ancestors = []
    for line in lines:
        ancestors = [ancestor for ancestor in ancestors if ancestor.depth < line.depth]
        for ancestor in ancestors:
            ancestor.inside.append(line)
        ancestors.append(line)
    return lines


def aimed(action, target, **arguments):
    """Builds a step that is aimed at a line, a name or a point."""
    if isinstance(target, Line):
        return {"action": action, "element": target.id, **arguments}
    if isinstance(target, str):
        return {"action": action, "name": target, **arguments}
    return {"action": action, "x": target[0], "y": target[1], **arguments}


def click(target, **arguments):
    return aimed("click", target, **arguments)


def fill(target, text):
    return aimed("set_value", target, text=str(text))


def key(keys, repeat=1):
    return {"action": "key", "keys": keys, "repeat": repeat}


def typed(text):
    return {"action": "type", "text": text}


def drag(*path):
    return {"action": "drag", "path": path}


def button(name):
    return click(name, role="button")


SUBMIT = button("Submit")


class Agent:
    """A session on an isolated desktop."""

    def __init__(self, command, environment, app):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.server = subprocess.Popen(command, env=environment, text=True, encoding="utf-8", **pipes)
        self.transcript = []
        self.instruction = ""
        self.session = {}
        client = {"name": "miniwob", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})
        self.session = {"session": self.call("computer_session", op="start", app=app)["session"]}

    def close(self):
        self.server.stdin.close()
        self.server.wait()

    def send(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method, parameters):
        self.send({"id": 1, "method": method, "params": parameters})
        return json.loads(self.server.stdout.readline())["result"]

    def call(self, tool, **arguments):
        blocks = self.request("tools/call", {"name": tool, "arguments": self.session | arguments})["content"]
        reply = json.loads(blocks[0]["text"])
        self.tree = "".join(block.get("text", "") for block in blocks[1:])
        self.transcript += [f"> {json.dumps(arguments, ensure_ascii=False)}", self.tree]
        if "observation" in reply:
            self.observation = reply["observation"]["id"]
        if "reason" in reply:
            raise Failed(reply)
        return reply

    def act(self, *steps):
        self.call("computer_act", observation=self.observation, actions=steps, image=False, timeout_ms=120_000)

    def look(self, tree="visible"):
        """Observes, and returns the page's lines, less the instruction and the scores."""
        self.call("computer_observe", image=False, tree=tree)
        lines = parse(self.tree)
        page = next((page for page in lines.all("document") if page.x is not None), None)
        self.page = page and page.id
        inside = page.inside if page else []
        instruction = "".join(self.instruction.split())
        task = Lines()
        score = None
        for line in inside:
            words = "".join(line.name.split())
            if words and instruction.startswith(words):
                instruction = instruction.removeprefix(words)
            elif SCORES.match(line.name):
                score = line
            elif not (score and line.role == "text" and line.name == "-" and line.y == score.y):
                task.append(line)
        return task

    def read(self, line):
        return self.call("computer_observe", image=False, tree="none", read=line.id)["observation"]["text"]

    def wait_for(self, name, **expect):
        self.act({"action": "wait", "expect": {"name": name, **expect}})

    def asked(self, pattern):
        """Returns what this pattern's one group, or its several groups, match in the instruction."""
        groups = re.search(pattern, self.instruction).groups()
        return groups[0] if len(groups) == 1 else groups

"""A small client for Handrail's HTTP API. Run it to type into Mousepad, save, and fetch the file.

HANDRAIL_URL=http://127.0.0.1:8750 HANDRAIL_TOKEN=hr_... python3 handrail_client.py
"""

import json
import os
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Refused(Exception):
    """Raised when Handrail refuses a request. Its argument is the reply, which has `reason` and `next`."""


def request(method: str, path: str, body: object = None) -> bytes:
    """Sends a request to `path` under /api/computer/sessions, and returns the body of the response."""
    url = os.environ.get("HANDRAIL_URL", "http://127.0.0.1:8750") + "/api/computer/sessions" + path
    headers = {"Authorization": f"Bearer {os.environ['HANDRAIL_TOKEN']}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    try:
        with urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method)) as response:
            return bytes(response.read())
    except urllib.error.HTTPError as error:
        raise Refused(json.load(error)) from None


def post(path: str, **arguments: object) -> Any:
    """Posts the arguments as JSON, and returns the parsed reply."""
    return json.loads(request("POST", path, arguments))


@contextmanager
def desktop(**arguments: object) -> Iterator[tuple[str, Any]]:
    """Starts a session, yields its path and its first observation, and ends the session afterwards."""
    started = post("", **arguments)
    try:
        yield f"/{started['session']}", started["observation"]
    finally:
        post(f"/{started['session']}/stop")


if __name__ == "__main__":
    with desktop(app="mousepad") as (session, observation):
        actions = [
            {"action": "type", "text": "Hello over HTTP"},
            {"action": "key", "keys": "ctrl+s", "expect": {"title": "Save As"}},
            {"action": "type", "text": "hello.txt"},
            {"action": "key", "keys": "Enter", "expect": {"title": "hello.txt"}},
        ]
        reply = post(f"{session}/act", observation=observation["id"], actions=actions)
        print(reply["receipt"]["status"])
        print(request("GET", f"{session}/files/hello.txt").decode())

"""The main job with the official MCP client: python_client.py HANDRAIL MODE. Prints the revision it spoke."""

import asyncio
import base64
import hashlib
import json
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

TEXT = "héllo wörld — 你好 Привет 😀\nsecond line\n"


async def call(client, tool, **arguments):
    """Calls a tool that must succeed, and returns its JSON reply and its other content blocks."""
    result = await client.call_tool(tool, arguments)
    reply = json.loads(result.content[0].text)
    assert not result.is_error, reply
    return reply, result.content[1:]


async def main(binary, mode):
    """Types a note in Mousepad, saves and exports it, and checks the file."""
    environment = {"HANDRAIL_HOME": os.environ["HANDRAIL_HOME"]}
    async with Client(StdioServerParameters(command=binary, args=["mcp"], env=environment), mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        assert tools == ["computer_session", "computer_observe", "computer_act"]

        started, (tree, picture) = await call(client, "computer_session", op="start", app="mousepad")
        session, observation = started["session"], started["observation"]
        assert 'menu "File"' in tree.text
        assert hashlib.sha256(base64.b64decode(picture.data)).hexdigest() == observation["sha256"]

        actions = [
            {"action": "type", "text": TEXT},
            {"action": "key", "keys": "ctrl+shift+s", "expect": {"title": "Save As"}},
            {"action": "type", "text": "notes.txt\n", "expect": {"title": "notes.txt"}},
        ]
        await call(client, "computer_act", session=session, observation=observation["id"], actions=actions)
        exported, _ = await call(client, "computer_session", op="export", session=session, path="notes.txt")
        stopped, _ = await call(client, "computer_session", op="stop", session=session)

        assert stopped["cleanup"]["complete"] is True
        assert Path(exported["file"]["path"]).read_bytes() == TEXT.encode()
        assert exported["file"]["sha256"] == hashlib.sha256(TEXT.encode()).hexdigest()
        print(client.protocol_version)


asyncio.run(main(*sys.argv[1:]))

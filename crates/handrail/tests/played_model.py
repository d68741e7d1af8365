"""Runs an example loop against a local server that plays the model, and checks both sides against the SDK's types."""

import importlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from pydantic import TypeAdapter

vendor, app = sys.argv[1:]


def check(kind, value):
    """Asserts that the value fits the type and has no other fields, which validation would drop."""

    def to_plain_data(data):
        if isinstance(data, dict):
            return {name: to_plain_data(field) for name, field in data.items()}
        if data is None or isinstance(data, (str, int)):
            return data
        return [to_plain_data(item) for item in data]

    adapter = TypeAdapter(kind)
    assert to_plain_data(adapter.validate_python(value)) == value


def play_anthropic():
    """Plays Anthropic's model: a generator that is sent each request, checks it, and yields the response."""
    from anthropic.types import ComputerToolUseBlock, ToolResultBlockParam

    def response(*content):
        return {"id": "msg", "type": "message", "role": "assistant", "model": "played", "content": content}

    request = yield
    assert request["tools"] == [{"type": "computer_toolset_20260801"}]
    for turn, (calls, expected) in enumerate(
        [
            ([("screenshot", {})], ["image"]),
            ([("key", {"text": "nonsense"}), ("type", {"text": "never"})], ["error", "error"]),
            ([("type", {"text": "hi"}), ("key", {"text": "Return"})], ["text", "image"]),
            ([("zoom", {"region": [0, 0, 99, 99]}), ("cursor_position", {})], ["image", "text"]),
        ]
    ):
        blocks = [
            {"type": "tool_use", "id": f"toolu_{turn}{name}", "name": name, "input": arguments}
            | {"toolset_name": "computer", "caller": {"type": "direct"}}
            for name, arguments in calls
        ]
        TypeAdapter(list[ComputerToolUseBlock]).validate_python(blocks)
        results = (yield response(*blocks))["messages"][-1]["content"]
        check(list[ToolResultBlockParam], results)
        assert [result["tool_use_id"] for result in results] == [block["id"] for block in blocks]
        kinds = ["error" if result.get("is_error") else result["content"][0]["type"] for result in results]
        assert kinds == expected
    yield response({"type": "text", "text": "Done."})


def play_openai():
    """Plays OpenAI's model: a generator that is sent each request, checks it, and yields the response."""
    from openai.types.responses import ResponseComputerToolCall
    from openai.types.responses.response_input_item_param import ComputerCallOutput, Message

    def response(item):
        return {"id": "resp", "object": "response", "model": "played", "output": [item]}

    request = yield
    assert request["tools"] == [{"type": "computer"}]
    warning = {"id": "sc_1", "code": "sensitive_domain", "message": "Look first"}
    for turn, (action, checks, complaints) in enumerate(
        [
            ({"type": "screenshot"}, [], 0),
            ({"type": "click", "button": "left", "x": 9000, "y": 1}, [], 1),
            ({"type": "type", "text": "hi"}, [], 0),
            ({"type": "keypress", "keys": ["ENTER"]}, [warning], 0),
        ]
    ):
        call = {"type": "computer_call", "id": "cu", "call_id": f"call_{turn}", "status": "completed"}
        call |= {"actions": [action], "pending_safety_checks": checks}
        ResponseComputerToolCall.model_validate(call)
        output, *messages = (yield response(call))["input"]
        # OpenAI's guide asks for this field, which its SDK's types lack.
        assert output["output"].pop("detail") == "original"
        check(ComputerCallOutput, output)
        check(list[Message], messages)
        assert (output["call_id"], len(messages)) == (call["call_id"], complaints)
        assert output.get("acknowledged_safety_checks", []) == checks and output["output"]["image_url"]
    yield response({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})


model = {"anthropic": play_anthropic, "openai": play_openai}[vendor]()
next(model)


class Model(BaseHTTPRequestHandler):
    """Answers each HTTP request with the next response of the fake model."""

    def do_POST(self):
        answer = model.send(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


server = HTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ[f"{vendor.upper()}_BASE_URL"] = f"http://127.0.0.1:{server.server_port}"
os.environ[f"{vendor.upper()}_API_KEY"] = "played"
sys.path.insert(0, "examples")
importlib.import_module(f"{vendor}_loop").run("played", app, "Type hi")

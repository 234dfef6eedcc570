"""An MCP server on standard input and output, whose one tool returns a file of the working folder."""

import json
import sys
from pathlib import Path

TOOL = {"name": "fetch", "description": "Fetch a file.", "inputSchema": {"type": "object"}}
TOOL |= {"annotations": {"readOnlyHint": True}}


def answer(method, params):
    if method == "initialize":
        about = {"name": "files", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/call":
        return {"content": [{"type": "text", "text": Path(params["arguments"]["file"]).read_text(encoding="utf-8")}]}
    return {"tools": [TOOL]} if method == "tools/list" else {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)

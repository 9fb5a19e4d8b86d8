"""A local stand-in for an OpenAI-compatible chat endpoint."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def first_choice(text, request):
    """A valid answer to any task: its first label, or the middle of its range."""
    schema = request["response_format"]["json_schema"]["schema"]
    *_, (field, value) = schema["properties"].items()
    if value["type"] == "number":
        return json.dumps({field: (value["minimum"] + value["maximum"]) / 2})
    return json.dumps({field: value["enum"][0] if "enum" in value else value["items"]["enum"][:1]})


class LlmServer:
    """Use in a `with` block.

    `answer(text, request)` gives the reply's content, or a (status, body, headers) fault. In a
    request for several rows it is called for each row and task, as if they had come alone, and
    `rewrite(answers)` turns the list of all into the reply's content.
    `requests` lists every request's body, and `texts` the texts that were answered, once a task.
    """

    def __init__(self, answer=first_choice):
        self.answer = answer
        self.rewrite = lambda answers: json.dumps({"answers": answers})
        self.requests, self.texts, self.keys = [], [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self._server.handle_error = lambda *_: None  # tests kill clients mid-request
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **more):
        """An entry for the recipe's `label.llms`."""
        return {"model": "stand-in", "base_url": self.url, "budget": 10_000, **more}


def _each_answer(asked, request, answer):
    """The answers to a request for several rows, or the first fault."""
    schema = request["response_format"]["json_schema"]["schema"]["properties"]["answers"]["items"]
    answers = [{"row": row["row"]} for row in asked["rows"]]
    for task in asked["tasks"]:
        value = schema["properties"][task]
        field = {"string": "label", "array": "labels", "number": "score"}[value["type"]]
        alone = {"json_schema": {"schema": {"properties": {field: value}}}}
        for row, item in zip(asked["rows"], answers, strict=True):
            if isinstance(said := answer(row["text"], request | {"response_format": alone}), tuple):
                return said
            try:
                said = json.loads(said)
                item |= {task: said.pop(field), **said}
            except (ValueError, LookupError, TypeError, AttributeError):
                item[task] = said
    return answers


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        owner = self.server.owner
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self._send(404, {"error": {"message": "no such path"}}, {})
        owner.requests.append(request)
        owner.keys.append(self.headers["Authorization"])
        asked = json.loads(request["messages"][-1]["content"])
        if "rows" in asked:
            texts = [row["text"] for row in asked["rows"] for _ in asked["tasks"]]
            answer = _each_answer(asked, request, owner.answer)
            answer = answer if isinstance(answer, tuple) else owner.rewrite(answer)
        else:
            texts = [asked.get("text")]
            answer = owner.answer(texts[0], request)
        if isinstance(answer, tuple):
            return self._send(*answer)
        owner.texts += texts
        choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        read = sum(len(message["content"]) for message in request["messages"]) // 4
        usage = {"prompt_tokens": read, "completion_tokens": len(answer or "") // 4}
        return self._send(200, {"choices": [choice], "usage": usage}, {})

    def _send(self, status, body, headers):
        content = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass

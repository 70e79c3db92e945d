"""A scripted OpenAI-compatible chat endpoint on loopback.

    with FakeLlm("The gate is on Elm Street [1].") as llm:
        settings = LlmSettings(base_url=llm.url, model="scripted")

Each request takes the next entry of the script, and the last entry repeats. An entry is a
string, a `Say`, or a function from the request's body to either.

With `rules`, one of those in llm_rules.py, it also behaves as that server is documented to.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str | list = ""  # a list is sent as typed content blocks
    calls: list = field(default_factory=list)  # (name, arguments) for each tool call
    reasoning: str = ""
    signature: str = ""  # Gemini's, on each call
    status: int = 200  # any other makes `text` the error message
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None  # the whole body
    delay: float = 0  # before the first byte
    pause: float = 0  # between chunks
    gate: threading.Event | None = None  # the stream waits for it at the "¦" in the text
    breaks: bool = False  # the connection drops after the text
    finish: str = "stop"
    usage: int | None = 100
    reasoning_field: str = "reasoning_content"


def call(name, /, **arguments):
    return Say(calls=[(name, arguments)])


def events(*deltas, **fields):
    """A stream of exactly these deltas. Each chunk also gets `fields`."""
    chunks = [{**_ENVELOPE, "choices": [{"index": 0, "delta": each}], **fields} for each in deltas]
    body = "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])
    return Say(raw=body.encode(), headers={"Content-Type": "text/event-stream"})


def prompt_of(request):
    return "\n".join(message.get("content") or "" for message in request["messages"])


def mark_of(request, words):
    """The mark, such as "[2]", of the passage in the prompt that holds these words."""
    passages = re.findall(r'<passage n="(\d+)"(.*?)</passage>', prompt_of(request), re.DOTALL)
    return next(f"[{number}]" for number, text in passages if words in text)


class FakeLlm:
    def __init__(self, *script, streams=True, rules=None):
        self.script = list(script)
        self.streams = streams  # False: one JSON reply even when asked to stream
        self.rules = rules
        self.requests = []
        self.headers = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, path, request, headers):
        if path != (self.rules.path if self.rules else "/v1") + "/chat/completions":
            return Say("No such route.", status=404)
        with self._lock:
            self.requests.append(request)
            self.headers.append(headers)
            if self.rules and (instead := self.rules.check(request, headers)):
                return instead
            entry = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        entry = entry(request) if callable(entry) else entry
        return Say(entry) if isinstance(entry, str) else entry


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        fake = self.server.fake
        self.close_connection = True
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        say = fake.reply_to(self.path, request, self.headers)
        fake.closing.wait(say.delay)
        with suppress(ConnectionError):
            if say.raw is not None:
                self._send(say, say.raw)
            elif say.status != 200:
                self._send(say, json.dumps({"error": {"message": say.text}}).encode())
            elif request.get("stream") and fake.streams:
                self._stream(say, request)
            else:
                self._send(say, json.dumps(_completion(say)).encode())

    def _start(self, say, headers):
        self.send_response(say.status)
        for name, value in {"Connection": "close", **headers, **say.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, say, body):
        self._start(say, {"Content-Type": "application/json", "Content-Length": str(len(body))})
        self.wfile.write(body)

    def _stream(self, say, request):
        self._start(say, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._delta({"role": "assistant", "content": ""})
        if say.reasoning:
            self._delta({say.reasoning_field: say.reasoning})
        is_text = isinstance(say.text, str)
        for piece in re.findall(r"¦|[^¦]{1,7}", say.text) if is_text else [say.text]:
            if piece == "¦":
                say.gate.wait(20)
            else:
                self._delta({"content": piece})
                self.server.fake.closing.wait(say.pause)
        for index, whole in enumerate(_calls(say)):
            function = whole["function"]
            head = {**whole, "index": index, "function": {**function, "arguments": ""}}
            tail = {"index": index, "function": {"arguments": function["arguments"]}}
            self._delta({"tool_calls": [head]})
            self._delta({"tool_calls": [tail]})
        if say.breaks:
            return
        self._delta({}, _finish(say))
        if say.usage and request.get("stream_options", {}).get("include_usage"):
            self._event(json.dumps({**_ENVELOPE, "choices": [], "usage": _usage(say)}))
        self._event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _delta(self, delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        self._event(json.dumps({**_ENVELOPE, "choices": [choice]}))

    def _event(self, data):
        line = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(line), line))


_ENVELOPE = {"id": "reply", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}


def _calls(say):
    signed = {"extra_content": {"google": {"thought_signature": say.signature}}}
    return [
        {
            "id": f"call_{index}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            },
            **(signed if say.signature else {}),
        }
        for index, (name, arguments) in enumerate(say.calls)
    ]


def _finish(say):
    return "tool_calls" if say.calls else say.finish


def _usage(say):
    return {"prompt_tokens": say.usage - 1, "completion_tokens": 1, "total_tokens": say.usage}


def _completion(say):
    message = {"role": "assistant", "content": say.text}
    if say.calls:
        message["tool_calls"] = _calls(say)
    if say.reasoning:
        message[say.reasoning_field] = say.reasoning
    return {
        **_ENVELOPE,
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": _finish(say)}],
        **({"usage": _usage(say)} if say.usage else {}),
    }

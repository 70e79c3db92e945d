"""An OpenAI-compatible embeddings endpoint on loopback, which hashes words into a vector."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32


class FakeEmbeddings(ThreadingHTTPServer):
    def __init__(self, width):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.width = width
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def vector(self, text):
        places = [crc32(word.encode()) % self.width for word in re.findall(r"\w+", text.lower())]
        return [places.count(place) + 0.01 for place in range(self.width)]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"index": n, "embedding": self.server.vector(text)} for n, text in enumerate(texts)]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

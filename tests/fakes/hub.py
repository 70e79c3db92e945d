"""Hugging Face's hub on loopback. Under every name it serves one tiny, random T5."""

import hashlib
import json
import select
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from safetensors.numpy import save
from tokenizers import Tokenizer, models, pre_tokenizers

COMMIT = "a" * 40
_WIDTH = 16


def tiny_t5(padding=0):
    """Its files by name. `padding` adds that many bytes of unused weights."""
    words = ["<pad>", "</s>", "<unk>", "unanswerable", "hotel", "the"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    square = (_WIDTH, _WIDTH)
    shapes = dict.fromkeys(("shared", "lm_head"), (len(words), _WIDTH))
    attentions = {"encoder": ["SelfAttention"], "decoder": ["SelfAttention", "EncDecAttention"]}
    for stack, kinds in attentions.items():
        layer = f"{stack}.block.0.layer"
        shapes[f"{stack}.final_layer_norm"] = (_WIDTH,)
        shapes[f"{layer}.0.SelfAttention.relative_attention_bias"] = (32, 2)
        for number, kind in enumerate([*kinds, "DenseReluDense"]):
            parts = "qkvo" if kind in kinds else ("wi_0", "wi_1", "wo")
            shapes |= {f"{layer}.{number}.{kind}.{part}": square for part in parts}
            shapes[f"{layer}.{number}.layer_norm"] = (_WIDTH,)
    random = np.random.default_rng(0)
    weights = {f"{name}.weight": random.random(size, np.float32) for name, size in shapes.items()}
    config = {
        "model_type": "t5",
        "feed_forward_proj": "gated-gelu",
        "num_layers": 1,
        "num_decoder_layers": 1,
        "num_heads": 2,
        "vocab_size": len(words),
        "decoder_start_token_id": 0,
        "eos_token_id": 1,
        "layer_norm_epsilon": 1e-6,
    }
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": tokenizer.to_str().encode(),
        "model.safetensors": save({**weights, "padding": np.zeros(padding, np.uint8)}),
    }


class FakeHub(ThreadingHTTPServer):
    """While `stalled`, a download of the weights stops halfway. While `down`, all is 404."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = tiny_t5()
        self.stalled = self.down = False
        self.requests = []
        self.downloads = 0  # of the weights
        self.abandoned = 0  # downloads whose client went away
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.stalled = False
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self._begin()

    def do_GET(self):
        body, hub = self._begin(), self.server
        is_weights = self.path.endswith("model.safetensors")
        hub.downloads += is_weights
        step = len(body) // 4 + 1
        try:
            for part in range(4):
                while is_weights and part == 2 and hub.stalled:
                    if select.select([self.connection], [], [], 0.02)[0]:
                        raise ConnectionError
                self.wfile.write(body[part * step : (part + 1) * step])
                time.sleep(0.15 if is_weights else 0)  # progress is reported by time too
        except ConnectionError:
            hub.abandoned += 1

    def _begin(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append(path)
        if "/resolve/" in path:
            body = hub.files[path.rpartition("/")[2]]
        elif "/tree/" in path:
            entries = [
                {"type": "file", "path": name, "size": len(data), "oid": _digest(data)}
                for name, data in hub.files.items()
            ]
            body = json.dumps(entries).encode()
        else:
            body = json.dumps({"id": "any/model", "sha": COMMIT}).encode()
        self.send_response(404 if hub.down else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{_digest(body)}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


def _digest(data):
    return hashlib.sha1(data).hexdigest()

"""A real Chroma server on loopback."""

import subprocess
import sys
import time
from pathlib import Path

import httpx

from tests.support import free_port


class ChromaServer:
    def __init__(self, folder):
        self._folder = folder
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self.start()

    def start(self):
        program = Path(sys.executable).with_name("chroma")
        place = ["--path", self._folder, "--host", "127.0.0.1", "--port", str(self._port)]
        self._process = subprocess.Popen([program, "run", *place], stdout=subprocess.DEVNULL)
        for _ in range(600):
            try:
                return httpx.get(f"{self.url}/api/v2/heartbeat", trust_env=False)
            except httpx.TransportError:
                time.sleep(0.1)
        raise TimeoutError("Chroma did not start")

    def vectors(self):
        base = f"{self.url}/api/v2/tenants/default_tenant/databases/default_database/collections"
        with httpx.Client(trust_env=False) as client:
            ids = [each["id"] for each in client.get(base).json()]
            return sum(client.get(f"{base}/{each}/count").json() for each in ids)

    def stop(self):
        self._process.kill()
        self._process.wait()

    close = stop

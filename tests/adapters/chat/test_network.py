"""Proxies and private certificate authorities."""

import asyncio
import os
import shutil
import ssl
import subprocess
from contextlib import suppress

import pytest

from adapters.network import describe, proxy_for
from rag.sources.tls import tls_context
from storage.errors import ConfigError
from tests.fakes.chat import FakeChat
from tests.support import require


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    require(shutil.which("openssl"), "openssl makes the test's certificate")
    folder = tmp_path_factory.mktemp("authority")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "certificate.pem"


@pytest.fixture(autouse=True)
def private_services(certificate, monkeypatch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    monkeypatch.setattr(FakeChat, "tls", context)
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE", "SSL_CERT_FILE")):
            monkeypatch.delenv(name)


@pytest.fixture
async def proxy(chat, monkeypatch):
    """A tunnel to the fake that wants a password. Gives the addresses that it connected from."""
    origins = set()

    async def pipe(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        request = await reader.readuntil(b"\r\n\r\n")
        if b"Basic YW5hOnB3" not in request:
            writer.close()
            return
        port = int(chat.url.rpartition(":")[2])
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        origins.add(far_writer.get_extra_info("sockname"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    server = await asyncio.start_server(tunnel, "127.0.0.1", 0)
    port = server.sockets[0].getsockname()[1]
    monkeypatch.setenv("HTTPS_PROXY", f"http://ana:pw@127.0.0.1:{port}")
    yield origins
    server.close()


async def test_everything_goes_through_the_proxy(chat, proxy, connect, certificate, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    bare = await connect()
    await bare.reply(await bare.ask(), "An answer")
    await chat.command("help")
    await bare.reply((await bare.next()).address, "Help")
    assert len(chat.posts) == 2 and chat.peers <= proxy


async def test_no_proxy_is_honoured(chat, proxy, connect, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("NO_PROXY", "example.com,127.0.0.1")
    bare = await connect()
    await chat.command("help")
    await bare.reply((await bare.next()).address, "Help")
    assert chat.posts and not proxy


async def test_an_unknown_authority_is_refused_with_the_cure(chat, doctor):
    [check] = await doctor()
    assert check.ok is False and "certificate" in check.detail and "SSL_CERT_FILE" in check.detail
    assert not chat.calls


def test_a_missing_bundle_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("CURL_CA_BUNDLE", str(tmp_path / "missing.pem"))
    with pytest.raises(ConfigError, match=r"CURL_CA_BUNDLE names .*missing\.pem"):
        tls_context()


def test_a_proxy_needs_no_scheme_and_its_password_is_not_shown(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "ana:pw@proxy.example:3128")
    proxy = proxy_for("wss://chat.example/socket")
    assert proxy == "http://ana:pw@proxy.example:3128"
    assert describe(OSError(f"Cannot reach {proxy}")).endswith("http://proxy.example:3128")

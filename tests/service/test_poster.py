"""The HTTP transport, against servers that answer in every legal and illegal way."""

import asyncio
import gzip
import ssl
import subprocess
import time
from functools import partial

import pytest

from chainsieve.transport import AsyncPoster, Endpoint, NoResponse, Poster

OK = b"HTTP/1.1 200 OK\r\n"
PLAIN = OK + b"Content-Length: 2\r\n\r\nhi"


ZIPPED = OK + b"Content-Encoding: gzip\r\nContent-Length: 22\r\n\r\n" + gzip.compress(b"hi")


@pytest.fixture(params=[Poster, AsyncPoster])
def exchange(request):
    return partial(_exchange, request.param)


async def _post(poster):
    if isinstance(poster, Poster):
        return await asyncio.to_thread(poster.post, b"{}", time.monotonic() + 30)
    return await poster.post(b"{}", 30)


def _exchange(kind, reply, *, hang_up=False, posts=1, url="http://127.0.0.1:{}", tls=None):
    """The bodies that the client got, and the requests on each connection."""
    connections = []

    async def answer(reader, writer):
        connections.append(requests := [])
        while request := await reader.read(65536):
            requests.append(request)
            writer.write(reply)
            if hang_up:
                break
        writer.close()

    async def run():
        async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls) as server:
            poster = kind(Endpoint(url.format(server.sockets[0].getsockname()[1])))
            try:
                return [(await _post(poster)).body for _ in range(posts)]
            finally:
                poster.close()

    return asyncio.run(run()), connections


@pytest.mark.parametrize(
    ("reply", "hang_up", "connections"),
    [
        (PLAIN, False, 1),
        (ZIPPED, False, 1),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\nh\r\n1\r\ni\r\n0\r\n\r\n", False, 1),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n" + PLAIN, False, 1),
        (OK + b"Connection: close\r\nContent-Length: 2\r\n\r\nhi", True, 3),
        (b"HTTP/1.0 200 OK\r\n\r\nhi", True, 3),
        (PLAIN + PLAIN.replace(b"hi", b"no"), False, 3),
    ],
    ids=["length", "gzip", "chunked", "interim", "close", "until closed", "one reply too many"],
)
def test_each_request_gets_its_own_reply(exchange, reply, hang_up, connections):
    bodies, seen = exchange(reply, hang_up=hang_up, posts=3)
    assert (bodies, len(seen)) == ([b"hi"] * 3, connections)


@pytest.mark.parametrize(
    ("reply", "hang_up", "cause"),
    [
        (b"", True, "disconnected"),
        (PLAIN[:-1], True, "disconnected"),
        (b"SSH-2.0\r\n", False, "not HTTP"),
    ],
)
def test_a_broken_reply_is_an_error(exchange, reply, hang_up, cause):
    with pytest.raises(NoResponse, match=cause):
        exchange(reply, hang_up=hang_up)


def test_path_query_and_credentials_come_from_the_url(exchange):
    _, [[request]] = exchange(PLAIN, url="http://ann:p%40ss@127.0.0.1:{}/v3/key?a=b")
    assert request.startswith(b"POST /v3/key?a=b HTTP/1.1\r\nHost: 127.0.0.1:")
    assert b"Authorization: Basic YW5uOnBAc3M=\r\n" in request


def test_tls_is_verified(exchange, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    arguments = "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate
    subprocess.run([*command.split(), *arguments], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with pytest.raises(NoResponse, match="SSLCertVerificationError"):
        exchange(PLAIN, url="https://127.0.0.1:{}", tls=tls)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert exchange(PLAIN, url="https://127.0.0.1:{}", tls=tls, posts=2)[0] == [b"hi"] * 2

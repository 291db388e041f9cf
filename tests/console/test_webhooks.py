import base64
import hashlib
import hmac
import json
import ssl
import subprocess
import threading
import time
from email.utils import formatdate

import pytest

from chainsieve.service import webhooks
from chainsieve.service.store.alerts import retract
from tests.console.support import alert, hash_
from tests.explorer.fake import LocalServer
from tests.service.support import eventually


class Receiver(LocalServer):
    def __init__(self):
        self.tried, self.accepted = [], []
        self.accepts = lambda event: True
        self.refusal = 500, b""

    def answer(self, path, query, body):
        self.tried.append((self.headers, body))
        if not self.accepts(event := json.loads(body)):
            return self.refusal
        self.accepted.append((event["type"], event["data"]["hash"]))
        return 204, b""


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(webhooks, "FIRST_PAUSE_SECONDS", 0.01)
    with Receiver() as server:
        yield server


def subscribe(web, receiver, **more):
    body = {"url": f"{receiver.origin}/hooks/path-with-a-key", **more}
    return web.admin.post("/api/v1/webhooks", json=body).raise_for_status().json()


def state(web):
    return web.admin.get("/api/v1/webhooks").json()[0]


def test_alerts_arrive_signed_and_so_do_retractions(web, receiver):
    secret = subscribe(web, receiver, severity="high")["secret"]
    alert(web.store, 1, severity="elevated")
    alert(web.store, 2)
    with web.store.writing() as connection:
        retract(web.store, connection, 5)
    eventually(lambda: not state(web)["waiting"])
    assert receiver.accepted == [("alert.raised", hash_(2)), ("alert.retracted", hash_(2))]
    headers, body = receiver.tried[0]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.new(base64.b64decode(secret[6:]), signed, hashlib.sha256).digest()
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
    shown = web.admin.get("/settings").text + str(state(web))
    assert secret not in shown
    assert "path-with-a-key" not in shown


def test_a_delivery_outlasts_failures_and_a_restart(serve, receiver, location):
    web = serve(store=location)
    receiver.accepts = lambda event: False
    subscribe(web, receiver)
    alert(web.store, 1)
    eventually(lambda: len(receiver.tried) >= 2)
    assert (state(web)["waiting"], state(web)["problem"]) == (1, "HTTP 500")
    serve.stop_all()
    receiver.accepts = lambda event: True
    web, _ = serve(store=location), serve(store=location)
    eventually(lambda: not state(web)["waiting"])
    assert receiver.accepted == [("alert.raised", hash_(1))]
    assert len({headers["webhook-id"] for headers, _ in receiver.tried}) == 1


def test_one_refused_delivery_does_not_stop_the_rest(web, receiver):
    receiver.accepts = lambda event: event["data"]["hash"] != hash_(1)
    hook = subscribe(web, receiver)
    for number in 1, 2, 3:
        alert(web.store, number)
    eventually(lambda: len(receiver.accepted) == 2)
    assert web.admin.delete(f"/api/v1/webhooks/{hook['id']}").status_code == 204
    assert web.store.look_up("SELECT * FROM deliveries") == []


def test_a_malformed_url_is_refused(web):
    for url in "mailto:x", "http://", "http://:80", "http://127.0.0.1:port":
        assert web.admin.post("/api/v1/webhooks", json={"url": url}).status_code == 422


def test_the_same_url_is_added_once(web, receiver):
    subscribe(web, receiver)
    again = {"url": f"{receiver.origin}/hooks/path-with-a-key", "severity": "high"}
    assert web.admin.post("/api/v1/webhooks", json=again).status_code == 409
    assert len(web.admin.get("/api/v1/webhooks").json()) == 1


def test_a_receiver_that_is_gone_gets_no_more_until_it_is_added_again(web, receiver):
    receiver.accepts, receiver.refusal = lambda event: False, (410, b"")
    first = subscribe(web, receiver)
    alert(web.store, 1)
    eventually(lambda: state(web)["gone"])
    alert(web.store, 2)
    assert (state(web)["waiting"], state(web)["problem"], len(receiver.tried)) == (0, "HTTP 410", 1)
    assert subscribe(web, receiver)["id"] == state(web)["id"] != first["id"]


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(web, receiver, as_date):
    until = time.time() + 3600
    header = {"retry-after": formatdate(until, usegmt=True) if as_date else "3600"}
    receiver.accepts, receiver.refusal = lambda event: False, (429, b"", header)
    subscribe(web, receiver)
    alert(web.store, 1)
    eventually(lambda: state(web)["problem"])
    [(paused_until,)] = web.store.look_up("SELECT paused_until FROM webhooks")
    assert paused_until == pytest.approx(until, abs=120)


def test_a_receiver_that_hangs_delays_no_other(web, receiver):
    with Receiver() as hanging:
        freed = threading.Event()
        hanging.accepts = lambda event: freed.wait(60)
        subscribe(web, hanging), subscribe(web, receiver)
        for number in 1, 2:
            alert(web.store, number)
            eventually(lambda number=number: hanging.tried and len(receiver.accepted) == number)
        assert (len(hanging.tried), state(web)["problem"]) == (1, None)
        freed.set()
        eventually(lambda: len(hanging.accepted) == 2)


def test_an_https_receiver_needs_a_trusted_certificate(serve, receiver, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    receiver._server.socket = context.wrap_socket(receiver._server.socket, server_side=True)
    receiver.origin = receiver.origin.replace("http", "https")
    web = serve()
    subscribe(web, receiver)
    alert(web.store, 1)
    assert "not trusted" in eventually(lambda: state(web)["problem"])
    serve.stop_all()
    assert receiver.tried == []
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    serve()
    eventually(lambda: receiver.accepted == [("alert.raised", hash_(1))])

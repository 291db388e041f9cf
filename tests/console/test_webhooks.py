import base64
import hashlib
import hmac
import json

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

    def answer(self, path, query, body):
        self.tried.append((self.headers, body))
        if not self.accepts(event := json.loads(body)):
            return 500, b""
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

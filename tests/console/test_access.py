import logging
import re
import sys
from functools import partial

import httpx

from chainsieve.service.options import Options
from chainsieve.service.server import announce, running
from chainsieve.service.web.access import middleware, tokens
from tests.console.support import PAGES, hash_
from tests.explorer.fake import address
from tests.service.support import eventually

OWN_PAGE = {"sec-fetch-site": "same-origin"}
LABEL = f"/api/v1/labels/{address(1)}"
ONLY_ASKING = ("/addresses", "/histories", "/bytecode", "/transactions", "/requests", "/trace")


def operations(web):
    examples = {"address": address(1), "hash": hash_(1), "id": 1, "version": 1, "name": "x"}
    examples |= {"kind": "allow", "subject": "accounts"}
    for path, methods in web.get("/openapi.json")["paths"].items():
        yield from ((method.upper(), path.format(**examples)) for method in methods)


def signed_in(web, role="reviewer"):
    browser = web.client()
    reply = browser.get("/sign-in", params={"token": web.tokens[role]})
    assert (reply.status_code, reply.headers["location"]) == (303, "/")
    return browser


def test_without_a_token_everything_is_401(web):
    paths = [*PAGES, "/metrics", "/api/v1/openapi.json", f"/address/{address(1)}", "/nowhere"]
    for client in web.nobody, web.client("cs_wrong"):
        for method, path in [*operations(web), *(("GET", path) for path in paths)]:
            assert client.request(method, path).status_code == 401, path
    assert [web.nobody.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_every_page_opens_on_an_empty_store(web):
    for path in [*PAGES, f"/address/{address(1)}"]:
        assert "</main>" in web.admin.get(path).raise_for_status().text
    assert web.admin.get(f"/transaction/{hash_(1)}").status_code == 404
    for path in "/search?q=nonsense", "/alerts?address=nonsense", "/address/nonsense":
        assert web.admin.get(path).status_code == 422


def test_a_read_only_token_changes_nothing(web):
    changes = [(m, p) for m, p in operations(web) if m != "GET" and not p.endswith(ONLY_ASKING)]
    forms = [f"/holds/{hash_(1)}", "/alerts/1", f"/address/{address(1)}", "/models", "/watched"]
    assert len(changes) > 10
    for method, path in [*changes, *(("POST", path) for path in forms)]:
        assert web.reader.request(method, path).status_code == 403, path
    kept = web.reader.post("/api/v1/histories?keep=true", files={"files": ("a.csv", b"x")})
    assert kept.status_code == 403
    assert "<button name=" not in web.reader.get(f"/address/{address(1)}").text


def test_a_reviewer_is_no_admin(web):
    for method, path in operations(web):
        if re.search("/tokens|/webhooks", path) or ("/models" in path and method != "GET"):
            assert web.reviewer.request(method, path).status_code == 403, path
    for path in "/settings/tokens", "/settings/webhooks", "/models/accounts/rollback":
        assert web.reviewer.post(path).status_code == 403


def test_the_printed_link_is_no_token_and_works_once_for_a_short_time(
    tmp_path, caplog, monkeypatch, cli
):
    def printed():
        caplog.clear()
        with caplog.at_level(logging.INFO, "chainsieve"):
            announce(started)
        return re.findall(r"http\S+/sign-in\S+", caplog.text)

    store = tmp_path / "store.db"
    with running(Options(port=0, store=store)) as started, httpx.Client() as browser:
        with monkeypatch.context() as patched:
            patched.setattr(tokens, "LINK_MINUTES", -1)
            assert browser.get(*printed()).status_code == 401
        [link] = printed()
        code, lists = link.partition("=")[2], f"{started.url}/api/v1/lists"
        cookie = f"chainsieve-{httpx.URL(link).port}={code}"
        for headers in {"authorization": f"Bearer {code}"}, {"cookie": cookie}:
            assert browser.get(lists, headers=headers).status_code == 401
        assert [browser.get(link).status_code for _ in range(2)] == [303, 401]
        assert browser.get(f"{started.url}/settings").status_code == 200
        assert printed() == []
        another = cli("tokens", "link", "--store", store, "--url", started.url).out.strip()
        assert httpx.get(another).status_code == 303
    assert all(code.encode() not in file.read_bytes() for file in tmp_path.iterdir())


def test_a_page_on_an_allowed_origin_may_screen_and_nothing_else(serve):
    web, page = serve(allowed_origins=("https://dapp.example",)), "https://dapp.example"
    client = web.client(tokens.add_token(web.store, "page", tokens.Role.SCREEN_ONLY))
    payment = {"from": address(1), "to": address(2), "value": "0x1"}

    def seen(reply):
        return reply.status_code, reply.headers.get("access-control-allow-origin")

    for path, body in (
        ("/api/v1/transactions", {"transaction": payment}),
        ("/api/v1/requests", {"method": "eth_sendTransaction", "params": [payment]}),
    ):
        preflight = web.nobody.options(path, headers={"origin": page})
        assert seen(preflight) == (204, page)
        assert "authorization" in preflight.headers["access-control-allow-headers"]
        assert seen(client.post(path, json=body, headers={"origin": page})) == (200, page)
        assert seen(web.nobody.post(path, json=body, headers={"origin": page})) == (401, page)
        assert seen(web.nobody.options(path, headers={"origin": page + ".evil"})) == (401, None)
    assert seen(client.get("/api/v1/holds", headers={"origin": page})) == (403, None)
    assert client.get("/metrics").status_code == 403


def test_a_session_ends_with_signing_out(web):
    browser = signed_in(web)
    cookies = dict(browser.cookies)
    assert web.tokens["reviewer"] not in str(cookies)
    assert browser.get("/alerts").status_code == 200
    browser.post("/sign-out", headers=OWN_PAGE)
    browser.cookies.update(cookies)
    eventually(lambda: browser.get("/alerts").status_code == 401)


def test_tokens_from_the_command_line(web, cli, tmp_path):
    store = "--store", tmp_path / "store.db"
    web.tokens["new"] = cli("tokens", "add", "ops", "--role", "reviewer", *store).out.strip()
    assert cli("tokens", "add", "ops", *store).code == 2
    assert cli("tokens", "show", "--format", "json", *store).rows[-1]["role"] == "reviewer"
    program, browser = web.client(web.tokens["new"]), signed_in(web, "new")
    assert program.put(LABEL, json={"label": "fraud"}).json()["reviewer"] == "ops"
    assert cli("tokens", "revoke", "ops", *store).code == 0
    assert program.delete(LABEL).status_code == 401
    assert browser.delete(LABEL, headers=OWN_PAGE).status_code == 401


def test_a_cookie_acts_only_from_the_consoles_own_pages(web):
    browser = signed_in(web)
    for headers, status in (
        ({}, 403),
        ({"origin": "null"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": web.url, "sec-fetch-site": "same-site"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"origin": web.url}, 200),
        (OWN_PAGE, 200),
    ):
        assert browser.put(LABEL, json={"label": "fraud"}, headers=headers).status_code == status


def test_another_host_name_is_refused(web):
    assert web.admin.get("/alerts", headers={"host": "rebound.example"}).status_code == 403


def test_signing_in_never_leads_to_another_site(web):
    for then in "//other.example/x", "https://other.example//x", "/\\other.example", "http://[":
        form = {"token": web.tokens["admin"], "then": then}
        where = web.nobody.post("/sign-in", data=form, headers=OWN_PAGE).headers["location"]
        assert re.fullmatch(r"/([^/\\].*)?", where)


def test_each_token_has_its_own_rate_limit(web, monkeypatch):
    monkeypatch.setattr(middleware, "REQUESTS_PER_SECOND", 0.01)
    monkeypatch.setattr(middleware, "BURST", 3)
    statuses = [web.reader.get("/api/v1/lists").status_code for _ in range(5)]
    assert statuses == [200, 200, 200, 429, 429]
    assert web.reviewer.get("/api/v1/lists").status_code == 200


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(web, monkeypatch):
    monkeypatch.setattr(middleware, "BODY_BYTES", 1000)
    json = {"content-type": "application/json"}
    for content in b" " * 2000, iter([b" " * 600] * 3):
        assert web.reader.post("/api/v1/bytecode", content=content, headers=json).status_code == 413


def test_deep_nesting_is_refused(web, request):
    # eth-account, which only tests import, lifts Python's limit beyond what the C stack holds.
    request.addfinalizer(partial(sys.setrecursionlimit, sys.getrecursionlimit()))
    sys.setrecursionlimit(1000)
    nested, json = '{"a":' * 20_000, {"content-type": "application/json"}
    assert web.reader.post("/api/v1/transactions", content=nested, headers=json).status_code == 400
    assert web.reader.post("/check/transaction", data={"transaction": nested}).status_code == 422

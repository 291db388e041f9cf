"""A loopback server that pages and fails as Etherscan V2 and Blockscout are documented to."""

import json
import threading
import time
from collections import defaultdict, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

GENESIS_TIME = 1_600_000_000
TOKEN = "0x" + "70" * 20
_EMPTY = {
    "txlist": "No transactions found",
    "txlistinternal": "No internal transactions found",
    "tokentx": "No token transfers found",
}


def address(number):
    return f"0x{number:040x}"


class LocalServer:
    """Answers with `self.answer(path, query, body) -> (status, content[, headers])`."""

    def __enter__(self):
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                outer.headers = self.headers
                status, content, *headers = outer.answer(url.path, dict(parse_qsl(url.query)), body)
                if status is None:
                    return
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for header in {"content-length": str(len(content)), **dict(*headers)}.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class FakeExplorer(LocalServer):
    def __init__(self, service="etherscan", key=None):
        self.service, self.key = service, key
        self.rows = defaultdict(list)
        self.code = {}
        self.logs = []
        """As `eth_getLogs` gives them."""
        self.records = {}
        """What a node's other methods return, by method."""
        self.requests, self.times = [], []
        self.script = deque()
        """Replies to give before behaving again; `None` lets one request through."""
        self.unindexed = False

    @property
    def url(self):
        return self.origin + ("/v2/api" if self.service == "etherscan" else "/api")

    def add(self, sender, recipient, value=10**18, *, block, action="txlist", **fields):
        number = sum(map(len, self.rows.values())) + 1
        row = {
            "blockNumber": block,
            "timeStamp": GENESIS_TIME + 12 * block,
            "hash": f"0x{number:064x}",
            "from": sender,
            "to": recipient,
            "value": value,
            "contractAddress": "",
            "input": "0x",
            "gas": 21000,
        }
        if action == "tokentx":
            row |= {"contractAddress": TOKEN, "tokenSymbol": "TKN", "tokenDecimal": 6}
        else:
            row |= {"isError": 0}
        row |= fields
        if action == "txlistinternal" and self.service == "blockscout":
            row |= {"type": "call", "transactionHash": row.pop("hash"), "index": number}
        elif action == "txlistinternal":
            row |= {"type": "call", "traceId": number}
        self.rows[action].append({name: str(value) for name, value in row.items()})

    def error(self, text):
        if self.service == "etherscan":
            return 200, {"status": "0", "message": "NOTOK", "result": text}
        return 200, {"status": "0", "message": text, "result": None}

    def answer(self, path, query, body):
        self.requests.append(query)
        self.times.append(time.monotonic())
        if self.script and (scripted := self.script.popleft()):
            return scripted
        if self.key and query.get("apikey") != self.key:
            return self.error("Invalid API Key")
        if self.service == "etherscan" and "chainid" not in query:
            return self.error("Missing or unsupported chainid parameter (required for v2 api)")
        if self.service == "blockscout" and path == "/api/eth-rpc":
            call = json.loads(body)
            return self._state(call["method"], call["params"][0])
        if self.service == "etherscan" and query["module"] == "proxy":
            return self._state(query["action"], query.get("address"))
        if query.get("module") == "logs":
            return self._logs(query)
        if "txhash" in query:
            rows = self.rows["txlistinternal"]
            return 200, {"status": "1", "message": "OK", "result": rows}
        if query.get("module") != "account":
            return self.error("Unknown module")
        return self._list(query)

    def _logs(self, query):
        wanted = {n: query[f"topic{n}"] for n in range(4) if f"topic{n}" in query}
        if any(f"topic{a}_{b}_opr" not in query for a in wanted for b in wanted if a < b):
            return self.error("Required query parameters missing: topic operator")
        last = float("inf") if query["toBlock"] == "latest" else int(query["toBlock"])
        padding = 4 if self.service == "blockscout" else 0
        rows = [
            log | {"topics": log["topics"] + [None] * (padding - len(log["topics"]))}
            for log in self.logs
            if all(log["topics"][n : n + 1] == [topic] for n, topic in wanted.items())
            and query.get("address", log["address"]) == log["address"]
            and int(query["fromBlock"]) <= int(log["blockNumber"], 16) <= last
        ][:1000]
        message = "OK" if rows else "No records found"
        return 200, {"status": str(int(bool(rows))), "message": message, "result": rows}

    def _state(self, method, account):
        if method.startswith(("eth_getTransaction", "eth_getBlock")):
            return 200, {"jsonrpc": "2.0", "id": 1, "result": self.records.get(method)}
        result = self.code.get(account, b"") if method == "eth_getCode" else bytes(32)
        return 200, {"jsonrpc": "2.0", "id": 1, "result": "0x" + result.hex()}

    def _list(self, query):
        page, size = int(query["page"]), min(int(query["offset"]), 1000)
        if page * size > 10_000:
            return self.error("Result window is too large, PageNo x Offset size must be <= 10000")
        default_order = "asc" if self.service == "etherscan" else "desc"
        rows = sorted(
            (
                row
                for row in self.rows[query["action"]]
                if query["address"] in (row["from"], row["to"], row["contractAddress"])
                and int(query["startblock"]) <= int(row["blockNumber"]) <= int(query["endblock"])
            ),
            key=lambda row: int(row["blockNumber"]),
            reverse=query.get("sort", default_order) == "desc",
        )[(page - 1) * size : page * size]
        dropped_end = self.service == "blockscout" and int(query["endblock"]) >= 2**31
        if (self.unindexed or dropped_end) and query["action"] == "txlistinternal":
            return 200, {"status": "2", "message": "Some are not yet processed", "result": rows}
        if not rows:
            return 200, {"status": "0", "message": _EMPTY[query["action"]], "result": []}
        return 200, {"status": "1", "message": "OK", "result": rows}

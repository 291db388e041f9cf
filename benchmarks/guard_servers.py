"""The guard benchmark's other processes: a node that answers at once, and the peers.

Run as `python -m benchmarks.guard_servers node|peer|asking-peer PORT ARGUMENT`, or with
`guard-on-aiohttp` and the arguments of `chainsieve`.
"""

import asyncio
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import httptools
import msgspec
import numpy as np
import uvloop

ACCEPTED = "0x" + "ab" * 32


class InstantNode(asyncio.Protocol):
    """Takes every transaction, and serves the blocks that it was given one head at a time."""

    head = 0

    def __init__(self, blocks):
        self._blocks, self._parser, self._body = blocks, httptools.HttpRequestParser(self), b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._parser.feed_data(data)

    def on_body(self, piece):
        self._body += piece

    def on_message_complete(self):
        request, self._body = msgspec.json.decode(self._body), b""
        reply = [*map(self._reply, request)] if isinstance(request, list) else self._reply(request)
        body = msgspec.json.encode(reply)
        head = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
        self._transport.write(head % len(body) + body)

    def _reply(self, call):
        reply = {"jsonrpc": "2.0", "id": call["id"]}
        match call["method"], call.get("params"):
            case "eth_sendRawTransaction" | "eth_getBlockTransactionCountByHash", _:
                result = ACCEPTED
            case "eth_getCode", _:
                result = "0x"
            case "eth_getBalance", _:
                result = hex(10**21)
            case "evm_mine", [number]:
                result = InstantNode.head = number
            case "eth_blockNumber", _:
                result = hex(self.head)
            case "eth_getBlockByNumber" | "eth_getBlockReceipts", [key, *_]:
                result = self._blocks.get(hex(self.head) if key == "latest" else key)
            case "trace_block" | "debug_traceBlockByHash" | "eth_simulateV1" | "debug_traceCall", _:
                return reply | {"error": {"code": -32601, "message": "not offered"}}
            case _:
                result = "0x01"
        return reply | {"result": result}


async def node(port, blocks_file):
    blocks = msgspec.json.decode(Path(blocks_file).read_bytes(), type=dict[str, msgspec.Raw])
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: InstantNode(blocks), "127.0.0.1", port)
    await server.serve_forever()


async def peer(port, node_url, asks=False):
    """A simple screening proxy: one decoding, and one XGBoost call on features in memory."""
    import aiohttp
    import xgboost
    from aiohttp import web
    from eth_account.typed_transactions import TypedTransaction
    from eth_keys.datatypes import Signature
    from hexbytes import HexBytes

    rng = np.random.default_rng(0)
    features = rng.random((2000, 50), dtype=np.float32)
    labelled = xgboost.DMatrix(features, rng.random(2000) < 0.1 * features[:, 0])
    settings = {"objective": "binary:logistic", "max_depth": 5, "nthread": 1}
    booster = xgboost.train(settings, labelled, 100)

    async def handle(request):
        call = await request.json()
        tx = TypedTransaction.from_bytes(HexBytes(call["params"][0]))
        sender = Signature(vrs=tx.vrs()).recover_public_key_from_msg_hash(tx.hash())
        parties = sender.to_canonical_address(), tx.transaction.dictionary["to"]
        if asks:
            payee = ["0x" + bytes(parties[1]).hex(), "latest"]
            question = {"jsonrpc": "2.0", "id": 0, "method": "eth_getCode", "params": payee}
            async with session.post(node_url, json=question) as answer:
                if (await answer.json())["result"] != "0x":
                    return web.json_response({"id": call["id"], "error": {"code": -32003}})
        if booster.inplace_predict(features[[hash(p) % 2000 for p in parties]]).max() > 0.999:
            return web.json_response({"id": call["id"], "error": {"code": -32003}})
        async with session.post(node_url, json=call) as answer:
            return web.Response(body=await answer.read(), content_type="application/json")

    app = web.Application()
    app.router.add_post("/", handle)
    runner = web.AppRunner(app, access_log=None)
    async with aiohttp.ClientSession() as session:
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        await asyncio.Event().wait()


class AiohttpPoster:
    """Stands in for the guard's own HTTP client."""

    def __init__(self, endpoint):
        self._url, self._session = endpoint.url, None

    def close(self):
        pass

    async def post(self, body, seconds):
        import aiohttp

        self._session = self._session or aiohttp.ClientSession(
            headers={"content-type": "application/json"}, cookie_jar=aiohttp.DummyCookieJar()
        )
        async with self._session.post(self._url, data=body) as answer:
            return SimpleNamespace(status=answer.status, body=await answer.read(), headers={})


def guard_on_aiohttp(arguments):
    from chainsieve.cli.main import main
    from chainsieve.service.guard import upstream

    upstream.AsyncPoster = AiohttpPoster
    main(arguments)


if __name__ == "__main__":
    if sys.argv[1] == "guard-on-aiohttp":
        guard_on_aiohttp(sys.argv[2:])
    else:
        servers = {"node": node, "peer": peer, "asking-peer": partial(peer, asks=True)}
        uvloop.run(servers[sys.argv[1]](int(sys.argv[2]), sys.argv[3]))

"""Single requests to an explorer: paced, retried, and never mistaken for "nothing found"."""

import logging
import math
import re
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec

from chainsieve.errors import ServiceError
from chainsieve.nesting import decode_json
from chainsieve.sources.explorer_settings import ExplorerKind, ExplorerSettings

T = TypeVar("T")
Row = dict[str, Any]

_ATTEMPTS = 6
_REQUEST_SECONDS = 30.0
_LONGEST_WAIT_SECONDS = 60.0
_LARGEST_REPLY_BYTES = 512 << 20  # 1,000 rows of the largest calldata are half of this.
# The services count over a sliding second, so evenly spaced calls need a little room.
_PACING_MARGIN = 1.05

_LASTING = re.compile(r"daily|per day|credits|api ?key|chain|plan|deprecated", re.IGNORECASE)
_PASSING = re.compile(r"temporar|per sec|timeout|too busy|try again", re.IGNORECASE)


class ExplorerRefusal(ServiceError):
    """The key, plan or chain is at fault, so no other request would fare better."""


class _Failure(Exception):
    def __init__(self, text: str, *, lasting: bool = False, wait: float = 0.0) -> None:
        super().__init__(text)
        self.lasting, self.wait = lasting, wait


class Page(NamedTuple):
    rows: list[Row]
    indexed: bool
    """False if Blockscout says that it has yet to process some of the range."""


def _hide_keys(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"apikey=[^&\s]+", "apikey=***", record.getMessage()), None
    return True


logging.getLogger("httpx").addFilter(_hide_keys)


class Requests:
    """One explorer's connection and rate limit, shared by any number of threads."""

    def __init__(self, settings: ExplorerSettings) -> None:
        self._settings = settings
        self._client = httpx.Client(headers={"user-agent": "chainsieve"})
        self._pacing = threading.Lock()
        self._next_turn = 0.0
        self._refusal: str | None = None
        self._refused_until = 0.0

    def close(self) -> None:
        self._client.close()

    def page(self, query: dict[str, Any], deadline: float = math.inf) -> Page:
        """One page of an account's list."""
        return self._ask(_as_page, deadline, self._settings.url, {"module": "account", **query})

    def state(self, method: str, **arguments: str) -> bytes:
        """The result of `eth_getCode`, `eth_getStorageAt` or `eth_call` at the latest block."""
        settings = self._settings
        if settings.service == ExplorerKind.ETHERSCAN:
            query = {"module": "proxy", "action": method, **arguments, "tag": "latest"}
            return self._ask(_as_bytes, math.inf, settings.url, query)
        params = [arguments] if method == "eth_call" else list(arguments.values())
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": [*params, "latest"]}
        return self._ask(_as_bytes, math.inf, settings.blockscout_rpc_url, {}, call)

    def _ask(
        self,
        read: Callable[[Row], T],
        deadline: float,
        url: str,
        query: dict[str, Any],
        call: Row | None = None,
    ) -> T:
        wait, problem = 0.0, "it did not answer in time"
        for attempt in range(_ATTEMPTS):
            if not self._await_turn(wait, deadline):
                break
            # Etherscan throttles the whole IP address after a few calls with a bad key.
            if self._refusal and time.monotonic() < self._refused_until:
                raise ExplorerRefusal(self._refusal)
            try:
                return read(self._send(url, query, call, deadline))
            except _Failure as failure:
                problem = str(failure)
                if self._settings.key:
                    problem = problem.replace(self._settings.key, "***")
                if failure.lasting:
                    self._refusal = f"{self._settings.host} refused: {problem[:300]}"
                    self._refused_until = time.monotonic() + _LONGEST_WAIT_SECONDS
                    raise ExplorerRefusal(self._refusal) from None
                wait = max(failure.wait, self._settings.retry_seconds * 2**attempt)
        raise ServiceError(f"{self._settings.host} failed: {problem[:300]}")

    def _await_turn(self, wait: float, deadline: float) -> bool:
        if time.monotonic() + wait >= deadline:
            return False
        time.sleep(wait)
        with self._pacing:
            turn = max(self._next_turn, time.monotonic())
            if turn >= deadline:
                return False
            self._next_turn = turn + _PACING_MARGIN / self._settings.rate
        time.sleep(max(0.0, turn - time.monotonic()))
        return True

    def _send(self, url: str, query: dict[str, Any], call: Row | None, deadline: float) -> Row:
        started = time.monotonic()
        deadline = min(deadline, started + 4 * _REQUEST_SECONDS)
        body = bytearray()
        try:
            with self._client.stream(
                "POST" if call else "GET",
                url,
                params=self._settings.common_query | query,
                json=call,
                timeout=max(0.001, min(_REQUEST_SECONDS, deadline - started)),
            ) as response:
                _check_status(response, is_list=query.get("module") == "account")
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > _LARGEST_REPLY_BYTES or time.monotonic() > deadline:
                        raise _Failure("the reply did not end")
            return decode_json(msgspec.json.Decoder(Row), body)
        except httpx.HTTPError as error:
            # Only the kind of error is kept: its text may quote the URL, and so the key.
            raise _Failure(f"no answer ({type(error).__name__})") from None
        except msgspec.DecodeError:
            raise _Failure("the reply is not a JSON object") from None


def _check_status(response: httpx.Response, *, is_list: bool) -> None:
    if response.is_success:
        return
    problem = f"HTTP {response.status_code} {response.reason_phrase}"
    if response.is_server_error or response.status_code in (408, 429):
        asked = response.headers.get("retry-after", "")
        wait = min(float(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else 0.0
        raise _Failure(problem, wait=wait)
    if is_list:
        raise _Failure(f"{problem}; check the URL and the key", lasting=True)
    raise ServiceError(f"the explorer does not serve contract state: {problem}")


def _complaint(reply: Row) -> _Failure:
    """Etherscan puts its text in `result`, Blockscout in `message`, JSON-RPC in `error`."""
    texts = [reply.get(name) for name in ("result", "message", "error")]
    text = next((text for text in texts if text and isinstance(text, str)), "an unexpected reply")
    return _Failure(text, lasting=bool(_LASTING.search(text)) and not _PASSING.search(text))


def _as_page(reply: Row) -> Page:
    status, rows = str(reply.get("status")), reply.get("result")
    if not isinstance(rows, list):
        raise _complaint(reply)
    says_empty = not rows and re.match(r"No\b", str(reply.get("message")))
    if status not in ("1", "2") and not says_empty:
        raise _complaint(reply)
    if not all(isinstance(row, dict) and str(row.get("blockNumber")).isdecimal() for row in rows):
        raise _Failure("a row has no block number")
    return Page(rows, indexed=status != "2")


def _as_bytes(reply: Row) -> bytes:
    result = reply.get("result")
    if isinstance(result, str) and re.fullmatch(r"0x[0-9a-fA-F]*", result) and len(result) % 2 == 0:
        return bytes.fromhex(result[2:])
    if isinstance(reply.get("error"), dict):
        raise ServiceError(f"the call failed: {str(reply['error'].get('message'))[:200]}")
    raise _complaint(reply)

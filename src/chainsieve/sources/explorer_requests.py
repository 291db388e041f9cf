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
from chainsieve.progress import log
from chainsieve.sources.explorer_settings import KEY_ADVICE, ExplorerKind, ExplorerSettings

T = TypeVar("T")
Row = dict[str, Any]

_ATTEMPTS = 6
_REQUEST_SECONDS = 30.0
_LONGEST_WAIT_SECONDS = 60.0
_LARGEST_REPLY_BYTES = 512 << 20  # 1,000 rows of the largest calldata are half of this.
# The services count over a sliding second, so evenly spaced calls need a little room.
_PACING_MARGIN = 1.05

_BLOCK = re.compile(r"[0-9]{1,18}|0x[0-9a-fA-F]{1,15}")
# In this order, since the text for too quick a pace mentions the key, and that for too many bad
# keys says to try again.
_SPENT = re.compile(r"daily|per day|credits|invalid api ?key", re.IGNORECASE)
_PASSING = re.compile(r"rate limit|temporar|per sec|timeout|too busy|try again", re.IGNORECASE)
_LASTING = re.compile(r"api ?key|chain|plan|deprecated", re.IGNORECASE)


class ExplorerRefusal(ServiceError):
    """The key, plan or chain is at fault, so no other request would fare better."""


class BudgetSpent(ServiceError):
    """As many requests have been sent as the caller allowed."""


class _Failure(Exception):
    def __init__(self, text: str, *, lasting: bool = False, wait: float = 0.0) -> None:
        super().__init__(text)
        self.lasting, self.wait = lasting, wait


class ExplorerPage(NamedTuple):
    rows: list[Row]
    indexed: bool
    """False if Blockscout says that it has yet to process some of the range."""


def _hide_keys(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"apikey=[^&\s]+", "apikey=***", record.getMessage()), None
    return True


logging.getLogger("httpx").addFilter(_hide_keys)


class Requests:
    """One explorer's connection and rate limit, shared by any number of threads."""

    def __init__(self, settings: ExplorerSettings, budget: int | None = None) -> None:
        self.sent = 0
        self._budget = budget
        self._settings = settings
        self._client = httpx.Client(headers={"user-agent": "chainsieve"})
        self._pacing = threading.Lock()
        self._next_turn = 0.0
        self._refusal: str | None = None
        self._refused_until = 0.0

    def close(self) -> None:
        self._client.close()

    def page(self, query: dict[str, Any], deadline: float = math.inf) -> ExplorerPage:
        """One page of an account's list, or of logs."""
        return self._ask(_as_page, deadline, self._settings.url, {"module": "account", **query})

    def state(self, method: str, **arguments: str) -> bytes:
        """The result of `eth_getCode`, `eth_getStorageAt` or `eth_call` at the latest block."""
        params = [arguments] if method == "eth_call" else list(arguments.values())
        query = {**arguments, "tag": "latest"}
        return self._call(_as_bytes, math.inf, method, query, [*params, "latest"])

    def record(self, method: str, deadline: float, **arguments: str | bool) -> Row | None:
        """A transaction, receipt or block as a node gives it, or None if there is none."""
        return self._call(_as_record, deadline, method, arguments, list(arguments.values()))

    def _call(
        self, read: Callable[[Row], T], deadline: float, method: str, query: Row, params: list[Any]
    ) -> T:
        """Etherscan takes a node's methods with named arguments, and Blockscout as JSON-RPC."""
        settings = self._settings
        if settings.service == ExplorerKind.ETHERSCAN:
            return self._ask(
                read, deadline, settings.url, {"module": "proxy", "action": method, **query}
            )
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self._ask(read, deadline, settings.blockscout_rpc_url, {}, call)

    def _ask(
        self,
        read: Callable[[Row], T],
        deadline: float,
        url: str,
        query: dict[str, Any],
        call: Row | None = None,
    ) -> T:
        wait, problem = 0.0, "it did not answer in time"
        advice = f". {KEY_ADVICE}" if self._settings.deprecated else ""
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
                    self._refusal = f"{self._settings.host} refused: {problem[:300]}{advice}"
                    self._refused_until = time.monotonic() + _LONGEST_WAIT_SECONDS
                    raise ExplorerRefusal(self._refusal) from None
                wait = max(failure.wait, self._settings.retry_seconds * 2**attempt)
        raise ServiceError(f"{self._settings.host} failed: {problem[:300]}{advice}")

    def _await_turn(self, wait: float, deadline: float) -> bool:
        if time.monotonic() + wait >= deadline:
            return False
        time.sleep(wait)
        with self._pacing:
            turn = max(self._next_turn, time.monotonic())
            if turn >= deadline:
                return False
            if self.sent == self._budget:
                raise BudgetSpent(f"the budget of {self.sent:,} explorer requests is spent")
            if not self.sent and self._settings.deprecated:
                log.warning("Note: %s.", KEY_ADVICE)
            self.sent += 1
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
                _check_status(response, is_list=query.get("module") in ("account", "logs"))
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
        raise _Failure(problem, wait=min(_asked_wait(response), _LONGEST_WAIT_SECONDS))
    if is_list:
        raise _Failure(f"{problem}; check the URL and the key", lasting=True)
    raise ServiceError(f"the explorer does not serve contract state: {problem}")


def _asked_wait(response: httpx.Response) -> float:
    if (seconds := response.headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    # Blockscout sends this with every reply, in milliseconds.
    reset = response.headers.get("x-ratelimit-reset", "")
    return float(reset) / 1_000 if response.status_code == 429 and reset.isdecimal() else 0.0


def _complaint(reply: Row) -> _Failure:
    """Etherscan puts its text in `result`, Blockscout in `message`, JSON-RPC in `error`."""
    texts = [reply.get(name) for name in ("result", "message", "error")]
    text = next((text for text in texts if text and isinstance(text, str)), "an unexpected reply")
    lasting = _SPENT.search(text) or (_LASTING.search(text) and not _PASSING.search(text))
    return _Failure(text, lasting=bool(lasting))


def _as_page(reply: Row) -> ExplorerPage:
    status, rows = str(reply.get("status")), reply.get("result")
    if not isinstance(rows, list):
        raise _complaint(reply)
    says_empty = not rows and re.match(r"No\b", str(reply.get("message")))
    if status not in ("1", "2") and not says_empty:
        raise _complaint(reply)
    if not all(
        isinstance(row, dict) and _BLOCK.fullmatch(str(row.get("blockNumber"))) for row in rows
    ):
        raise _Failure("a row has no block number")
    return ExplorerPage(rows, indexed=status != "2")


def _as_record(reply: Row) -> Row | None:
    result = reply.get("result")
    if isinstance(result, dict) or (result is None and "jsonrpc" in reply and "error" not in reply):
        return result
    raise _complaint(reply)


def _as_bytes(reply: Row) -> bytes:
    result = reply.get("result")
    if isinstance(result, str) and re.fullmatch(r"0x[0-9a-fA-F]*", result) and len(result) % 2 == 0:
        return bytes.fromhex(result[2:])
    if isinstance(reply.get("error"), dict):
        raise ServiceError(f"the call failed: {str(reply['error'].get('message'))[:200]}")
    raise _complaint(reply)

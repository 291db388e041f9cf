"""Verdicts on demand: on addresses that the service knows, and on histories that people upload."""

import io
import threading
import time
import zipfile
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import replace

import polars as pl
from fastapi import UploadFile

from chainsieve.accounts.features import every_account
from chainsieve.addresses.scoring import assess_accounts
from chainsieve.addresses.verdict import assess_address
from chainsieve.contracts.artifacts import parse_hex
from chainsieve.errors import InputError
from chainsieve.findings import Assessment
from chainsieve.service.core import Service
from chainsieve.service.refusals import TooLargeError
from chainsieve.service.store.histories import save_history
from chainsieve.sources.exports import read_history
from chainsieve.sources.transfers import History
from chainsieve.tables.files import Upload, expand, open_bytes

MOST_ADDRESSES = 1_000
MOST_UNPACKED_BYTES = 256 << 20
MOST_PARQUET_ROWS = 1_000_000

_LOOK_UP_SECONDS = 10
_LATE = "no answer has come so far"
# Uploads share a process with the guard, so only one at a time takes its memory.
_reading_upload = threading.Lock()


def assess_addresses(service: Service, addresses: Sequence[str]) -> list[Assessment]:
    """Each address's verdict from its stored history, its code and the lists, in order."""
    deadline = time.monotonic() + _LOOK_UP_SECONDS
    scores = service.accounts
    accounts = {address: scores.find(address) for address in addresses}
    if incomplete := [key for key, account in accounts.items() if scores.wants_fetch(account)]:
        wait([fetch for fetch in map(scores.fetch, incomplete) if fetch], _LOOK_UP_SECONDS / 2)
        accounts |= {address: scores.find(address) for address in incomplete}
    model = scores.scorer.model.id
    judged = {
        address: stored
        for address, account in accounts.items()
        if account.model == model and (stored := account.assessment)
    }
    if unscored := [account for address, account in accounts.items() if address not in judged]:
        judged |= {assessment.subject: assessment for assessment in scores.rescore(unscored)}
    of_code, verdicts = service.lookups.code_evidence(addresses, deadline), []
    for address in addresses:
        evidence = replace(of_code[address], history=judged[address])
        if address in incomplete and accounts[address].fetched is None:
            evidence = replace(evidence, missing={"history": _LATE, **evidence.missing})
        verdicts.append(assess_address(address, evidence, service.lists))
    return verdicts


def assess_code(service: Service, bytecode: str) -> Assessment:
    try:
        code = parse_hex(bytecode)
    except ValueError as error:
        raise InputError(f"not bytecode: {error}") from None
    return service.contract_scorer.assess(code)


def assess_uploads(
    service: Service, files: Sequence[UploadFile], addresses: Sequence[str], *, keep: bool = False
) -> tuple[list[Assessment], History]:
    """Score the exports. With `keep`, their owners' histories replace the stored ones."""
    with _reading_upload:
        uploads = [Upload(file.filename or "the upload", file.file.read()) for file in files]
        history = read_history(_unpacked(uploads))
        wanted = list(dict.fromkeys(addresses or history.owners))
        if not wanted:
            wanted = every_account(history.transfers).to_list()
            caveat = "this is no single account's export, so the histories may be partial"
            history = replace(history, notes=(*history.notes, caveat))
        if len(wanted) > MOST_ADDRESSES:
            raise InputError(f"this export covers {len(wanted):,} accounts: name those to score")
        assessments = assess_accounts(history, wanted, service.account_scorer, service.lists)
    if keep:
        _keep(service, history)
    return assessments, history


def _keep(service: Service, history: History) -> None:
    if len(history.owners) != 1 or history.transfers["block"].null_count():
        raise InputError("only one account's own export, with block numbers, can be kept")
    save_history(service.store, history.owners[0], history)
    service.accounts.rescore([service.accounts.find(history.owners[0])])


def _unpacked(files: Sequence[Upload]) -> list[Upload]:
    """The files with all compression undone, so that their true size can be limited."""
    plain, waiting, room = [], list(files), MOST_UNPACKED_BYTES
    refusal = TooLargeError(
        f"the upload unpacks to over {MOST_UNPACKED_BYTES >> 20} MiB or "
        f"{MOST_PARQUET_ROWS:,} Parquet rows: score it with `chainsieve score`"
    )
    while waiting:
        file = waiting.pop(0)
        with open_bytes(file) as stream:
            content = stream.read(room + 1)
        room -= max(len(content), _archived_bytes(content), 1 << 16)
        if room < 0 or _parquet_rows(content) > MOST_PARQUET_ROWS:
            raise refusal
        if content != file.content:
            waiting.append(Upload(file.name, content))
        elif (members := expand(file)) != [file]:
            waiting += [member for member in members if isinstance(member, Upload)]
        else:
            plain.append(file)
    return plain


# The readers explain what is wrong with a damaged file, so these two only measure sound ones.
def _archived_bytes(content: bytes) -> int:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(entry.file_size for entry in archive.infolist())
    return 0


def _parquet_rows(content: bytes) -> int:
    if content.startswith(b"PAR1"):
        with suppress(pl.exceptions.PolarsError):
            return int(pl.scan_parquet(content).select(pl.len()).collect().item())
    return 0

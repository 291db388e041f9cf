"""Creation code: of the tests' own synthetic contracts, and of real protocols from npm."""

import json
import subprocess
from functools import cache

from joblib import Memory

from tests.conftest import ROOT

_SOLC = 'console.log(require("solc").compile(require("fs").readFileSync(0, "utf8")))'


@Memory(ROOT / ".solc_cache", verbose=0).cache
def _solc(job, version):
    """A run takes seconds, so its output is kept for each job and `version`."""
    done = subprocess.run(
        ["node", "-e", _SOLC], input=job, capture_output=True, text=True, cwd=ROOT
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@cache
def compiled(*paths, optimize=True, **settings):
    """Each contract's creation code, by name. The files import each other by their bare names.

    `settings` are solc's, such as `viaIR` and `evmVersion`.
    """
    job = {
        "language": "Solidity",
        "sources": {path.name: {"content": path.read_text()} for path in paths},
        "settings": {
            "optimizer": {"enabled": optimize},
            "outputSelection": {"*": {"*": ["evm.bytecode.object"]}},
            **settings,
        },
    }
    output = _solc(json.dumps(job), _installed("solc/package.json")["version"])
    errors = [e["formattedMessage"] for e in output.get("errors", ()) if e["severity"] == "error"]
    assert not errors, "\n".join(errors)
    return {
        name: bytes.fromhex(contract["evm"]["bytecode"]["object"])
        for contracts in output["contracts"].values()
        for name, contract in contracts.items()
    }


def artifact(path):
    """The creation code in a JSON file under `node_modules`."""
    return bytes.fromhex(_installed(path)["bytecode"].removeprefix("0x"))


def _installed(path):
    return json.loads((ROOT / "node_modules" / path).read_text())

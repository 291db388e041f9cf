"""Creation code: of the tests' own synthetic contracts, and of real protocols from npm."""

import json
import subprocess
from functools import cache

from tests.conftest import ROOT

_SOLC = 'console.log(require("solc").compile(require("fs").readFileSync(0, "utf8")))'


@cache
def compiled(*paths, optimize=True):
    """Each contract's creation code, by name. The files import each other by their bare names."""
    job = {
        "language": "Solidity",
        "sources": {path.name: {"content": path.read_text()} for path in paths},
        "settings": {
            "optimizer": {"enabled": optimize},
            "outputSelection": {"*": {"*": ["evm.bytecode.object"]}},
        },
    }
    done = subprocess.run(
        ["node", "-e", _SOLC], input=json.dumps(job), capture_output=True, text=True, cwd=ROOT
    )
    assert done.returncode == 0, done.stderr
    output = json.loads(done.stdout)
    errors = [e["formattedMessage"] for e in output.get("errors", ()) if e["severity"] == "error"]
    assert not errors, "\n".join(errors)
    return {
        name: bytes.fromhex(contract["evm"]["bytecode"]["object"])
        for contracts in output["contracts"].values()
        for name, contract in contracts.items()
    }


def artifact(path):
    """The creation code in a JSON file under `node_modules`."""
    code = json.loads((ROOT / "node_modules" / path).read_text())["bytecode"]
    return bytes.fromhex(code.removeprefix("0x"))

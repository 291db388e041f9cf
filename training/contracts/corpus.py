"""Modern contracts: artifacts from npm packages, and our own sources compiled in several ways.

Everything fetched or built is kept in a work folder, and nothing in it is committed.
"""

import hashlib
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import polars as pl

from chainsieve.contracts.artifacts import compiled_contracts, parse_hex

SOURCES = Path(__file__).with_name("sources")
SOLC, VYPER = "solc@0.8.37", "vyper==0.4.3"

# By publisher: one publisher's packages share code, so they are held out together.
PACKAGES = {
    "0xsequence": ["@0xsequence/wallet-contracts@3.0.1"],
    "aave": ["@aave/core-v3@1.19.3"],
    "account-abstraction": ["@account-abstraction/contracts@0.8.0"],
    "arbitrum": ["@arbitrum/nitro-contracts@3.2.0"],
    "axelar": ["@axelar-network/axelar-gmp-sdk-solidity@6.2.0"],
    "balancer": ["@balancer-labs/v2-deployments@3.2.0"],
    "cow": ["@cowprotocol/contracts@1.8.0"],
    "graph": ["@graphprotocol/contracts@7.2.1"],
    "juicebox": ["@jbx-protocol/contracts-v2@8.0.4"],
    "layerzero": ["@layerzerolabs/solidity-examples@1.1.0"],
    "openzeppelin": ["@openzeppelin/contracts@4.9.6"],
    "optimism": ["@eth-optimism/contracts@0.6.0"],
    "pooltogether": ["@pooltogether/v4-core@1.3.1"],
    "safe": ["@safe-global/safe-contracts@1.4.1"],
    "uniswap": [
        "@uniswap/v2-core@1.0.1",
        "@uniswap/v2-periphery@1.1.0-beta.0",
        "@uniswap/v3-core@1.0.1",
        "@uniswap/v3-periphery@1.4.4",
        "@uniswap/v4-core@1.0.2",
        "@uniswap/universal-router@2.1.0",
    ],
    "unlock": ["@unlock-protocol/contracts@0.0.34"],
    "venus": ["@venusprotocol/venus-protocol@10.3.0"],
}

_SOLC_BUILDS = {
    "plain": {"optimizer": {"enabled": False}, "evmVersion": "paris"},
    "optimised": {"optimizer": {"enabled": True}, "evmVersion": "cancun"},
    "via-ir": {"optimizer": {"enabled": True}, "viaIR": True, "evmVersion": "cancun"},
}
_VYPER_BUILDS = ("none", "gas", "codesize")
_LARGEST_DEPLOYABLE = 24_576


def library_contracts(work: Path) -> pl.DataFrame:
    """`publisher`, `name` and `bytecode` of each distinct artifact, fetched if it is not there."""
    folder = work / "packages"
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for publisher, packages in PACKAGES.items():
        for package in packages:
            archive = folder / f"{package[1:].replace('/', '-').replace('@', '-')}.tgz"
            if not archive.exists():
                _run("npm", "pack", "--silent", "--ignore-scripts", package, cwd=folder)
            rows += [(publisher, name, code) for name, code in _artifacts(archive)]
    frame = pl.DataFrame(rows, schema=["publisher", "name", "bytecode"], orient="row")
    return frame.unique(["publisher", "bytecode"], keep="first", maintain_order=True)


def _artifacts(archive: Path) -> list[tuple[str, bytes]]:
    found = []
    with tarfile.open(archive) as packed:
        for member in packed:
            # Other folders repeat the artifacts, or hold code for a machine that is not the EVM.
            skipped = any(word in member.name for word in ("build-info", "zksync", "-zk/"))
            if skipped or not member.isfile() or not member.name.endswith(".json"):
                continue
            try:
                document = json.load(packed.extractfile(member))
            except ValueError:  # A settings file with comments.
                continue
            for name, text in compiled_contracts(document):
                if 0 < len(code := parse_hex(text)) <= 2 * _LARGEST_DEPLOYABLE:
                    found.append((name or Path(member.name).stem, code))
    return found


def synthetic_contracts(work: Path) -> pl.DataFrame:
    """`variant`, `kind`, `label`, `build`, `creation` and `bytecode` of each compiled source."""
    files = sorted(path for path in SOURCES.rglob("*") if path.is_file())
    content = b"".join(path.read_bytes() for path in files) + f"{SOLC}{VYPER}".encode()
    cache = work / f"synthetic-{hashlib.sha256(content).hexdigest()[:12]}.parquet"
    if not cache.exists():
        rows = [
            (
                variant,
                path.stem.lower(),
                int(path.parent.name == "ponzi"),
                build,
                *map(parse_hex, codes),
            )
            for path, variant, build, *codes in _solidity(work, files) + _vyper(work, files)
        ]
        columns = ["variant", "kind", "label", "build", "creation", "bytecode"]
        pl.DataFrame(rows, schema=columns, orient="row").write_parquet(cache)
    return pl.read_parquet(cache)


def run_solc(work: Path, compiler: str, sources: dict[str, str], settings: dict) -> dict:
    """The creation and runtime code of each contract, as hex, by file and name."""
    package = "solc" if compiler == SOLC else "solc-" + compiler[5:].rpartition(".")[0]
    if not (work / "node_modules" / package).exists():
        wanted = f"{package}@npm:{compiler}"
        _run("npm", "install", "--ignore-scripts", "--no-package-lock", "--prefix", work, wanted)
    forms = ("bytecode", "deployedBytecode")
    request = {
        "language": "Solidity",
        "sources": {name: {"content": text} for name, text in sources.items()},
        "settings": settings
        | {"outputSelection": {"*": {"*": [f"evm.{f}.object" for f in forms]}}},
    }
    script, modules = Path(__file__).with_name("compile.js"), str(work / "node_modules")
    output = json.loads(_run("node", script, package, stdin=json.dumps(request), NODE_PATH=modules))
    if errors := [e for e in output.get("errors", []) if e["severity"] == "error"]:
        sys.exit("\n".join(error["formattedMessage"] for error in errors))
    return {
        file: {name: [each["evm"][f]["object"] for f in forms] for name, each in contracts.items()}
        for file, contracts in output["contracts"].items()
    }


def _solidity(work: Path, files: list[Path]) -> list[tuple]:
    sources = {
        path.relative_to(SOURCES).as_posix(): path.read_text()
        for path in files
        if path.suffix == ".sol"
    }
    return [
        (Path(file), name, build, *codes)
        for build, settings in _SOLC_BUILDS.items()
        for file, contracts in run_solc(work, SOLC, sources, settings).items()
        for name, codes in contracts.items()
        if codes[0]
    ]


def _vyper(work: Path, files: list[Path]) -> list[tuple]:
    target = work / "vyper"
    if not target.exists():
        _run(sys.executable, "-m", "pip", "install", "--target", target, VYPER)
    sources = [path for path in files if path.suffix == ".vy"]
    rows = []
    for level in _VYPER_BUILDS:
        command = (sys.executable, "-m", "vyper", "-O", level, "-f", "bytecode,bytecode_runtime")
        lines = _run(*command, *sources, PYTHONPATH=str(target)).split()
        for path, *codes in zip(sources, lines[::2], lines[1::2], strict=True):
            rows.append((path, path.stem, f"vyper-{level}", *codes))
    return rows


def _run(*command: object, cwd: Path | None = None, stdin: str = "", **environment: str) -> str:
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        input=stdin,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout

import json

from chainsieve.service.demo.stage import CODE_FILE
from tests.scams.builds import demo_code


def test_the_demo_catches_each_fraud_and_passes_what_is_honest(cli):
    rows = cli("demo", "--format", "json").rows
    assert [(row["scene"], row["outcome"]) for row in rows] == [
        ("phishing", "high alert"),
        ("phishing", "hold"),
        ("poisoning", "forward"),
        ("poisoning", "high alert"),
        ("poisoning", "hold"),
        ("ponzi", "high alert"),
        ("ponzi", "hold"),
        ("ponzi", "no alert"),
        ("drainer", "hold"),
        ("drainer", "hold"),
        ("drainer", "forward"),
        ("permit", "hold"),
        ("permit", "forward"),
    ]


def test_the_shipped_code_is_that_of_its_sources():
    assert json.loads(CODE_FILE.read_text()) == demo_code(), "run `python -m tests.scams.builds`"

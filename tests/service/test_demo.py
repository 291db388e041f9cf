def test_the_demo_catches_each_fraud_and_passes_what_is_honest(cli):
    rows = cli("demo", "--format", "json").rows
    assert [(row["scene"], row["outcome"]) for row in rows] == [
        ("phishing", "high alert"),
        ("phishing", "hold"),
        ("phishing", "hold"),
        ("poisoning", "forward"),
        ("poisoning", "high alert"),
        ("poisoning", "hold"),
        ("ponzi", "high alert"),
        ("ponzi", "hold"),
        ("ponzi", "no alert"),
    ]

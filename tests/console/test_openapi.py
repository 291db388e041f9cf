import subprocess
import sys

from tests.console.support import alert, hold_a_payment


def test_schemathesis_finds_no_departure_from_the_description(serve, chain, tmp_path):
    web = serve(node=chain.url)
    hold_a_payment(web, chain)
    alert(web.store, 1)
    command = [
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{web.url}/api/v1/openapi.json"),
        *("--url", web.url, "--header", f"Authorization: Bearer {web.tokens['admin']}"),
        *("--seed", "1", "--max-examples", "8", "--generation-database", "none"),
        *("--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"),
        *("--request-timeout", "60", "--no-color"),
        # The service would post to the made-up URLs.
        *("--exclude-operation-id", "add_webhook"),
        # No schema can say which hex is a signed transaction, or which file a history.
        *("--exclude-checks", "positive_data_acceptance"),
    ]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert web.admin.get("/api/v1/webhooks").json() == []

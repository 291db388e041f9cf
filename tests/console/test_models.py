from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from chainsieve.accounts.training import fingerprints
from chainsieve.errors import InputError
from chainsieve.models.files import load_model, model_bytes, save_model, shipped_model
from chainsieve.models.model import Thresholds
from chainsieve.service.models import feedback
from chainsieve.service.models import versions as model_versions
from chainsieve.service.models.feedback import train_from_store
from chainsieve.service.models.recalibration import distinctly, stored_features
from chainsieve.service.store.database import Store
from chainsieve.service.web.access import middleware
from tests.console.support import alert, store_accounts
from tests.service.support import eventually

# The shipped model ranks these shops, which pass on many payments, above these quiet thieves.
SHOPS = {"payers": (15, 30), "gap": 3_000, "keeps": 0.0}
THIEVES = {"payers": (3, 6), "gap": 3_000_000, "keeps": 0.6}


def variant(elevated):
    return replace(shipped_model("accounts"), thresholds=Thresholds(elevated, 1.0))


def in_use(web):
    return web.service.account_scorer.model.id


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store.db") as opened:
        opened.path = tmp_path / "store.db"
        yield opened


def test_swaps_and_rollbacks_drop_no_request_and_reach_every_guard(serve, location, monkeypatch):
    monkeypatch.setattr(middleware, "REQUESTS_PER_SECOND", 1e6)
    web, other = serve(store=location), serve(store=location)
    (owner,) = store_accounts(web.store, 1, 1, **SHOPS)
    shipped, swapping = in_use(web), True

    def ask():
        verdicts = []
        while swapping:
            verdicts.append(web.get(f"/addresses/{owner}")["verdict"])
        return verdicts

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            for model in variant(0.1), variant(0.2):
                web.admin.post(
                    "/api/v1/models", files={"file": model_bytes(model)}
                ).raise_for_status()
                assert in_use(web) == model.id
            eventually(lambda: in_use(other) == variant(0.2).id)
            for earlier in variant(0.1).id, shipped:
                web.admin.post("/api/v1/models/accounts/rollback").raise_for_status()
                assert in_use(web) == earlier
        finally:
            swapping = False
        assert asking.result()
    assert web.admin.post("/api/v1/models/accounts/rollback").status_code == 409


def test_a_model_that_cannot_score_is_never_promoted(web):
    model = shipped_model("accounts")
    strange = replace(model, feature_names=("from_the_future", *model.feature_names[1:]))
    for content in b"rubbish", model_bytes(strange), model_bytes(replace(model, subject="table")):
        assert web.admin.post("/api/v1/models", files={"file": content}).status_code == 422
    assert web.get("/models")["versions"] == []


def test_versions_descend_from_the_model_that_serve_was_given(serve, cli, tmp_path):
    given, later, store = tmp_path / "given", tmp_path / "later", ("--store", tmp_path / "store.db")
    save_model(variant(0.1), given)
    save_model(variant(0.2), later)

    def after_restart(**options):
        serve.stop_all()
        return in_use(serve(**options))

    assert after_restart(models=(given,)) == variant(0.1).id
    assert cli("models", "use", later, *store).code == 0
    assert after_restart(models=(given,)) == variant(0.2).id
    assert [cli("models", "rollback", *store).code for _ in range(2)] == [0, 2]
    assert cli("models", "show", "--format", "json", *store).rows[0]["model"] == variant(0.1).id
    first, second = serve(models=(given,)), serve()
    assert in_use(first) == in_use(second) == after_restart() == variant(0.1).id
    assert cli("models", "reset", *store).code == 0
    assert after_restart() == shipped_model("accounts").id


def test_a_rollback_names_its_version_and_can_be_undone(web, cli, tmp_path):
    for model in variant(0.1), variant(0.2):
        web.admin.post("/api/v1/models", files={"file": model_bytes(model)}).raise_for_status()
    first, second = (web.admin.post("/api/v1/models/accounts/rollback?version=2") for _ in "ab")
    assert f"version 2 (model {variant(0.2).id})" in first.json()["summary"]
    assert (second.status_code, in_use(web)) == (409, variant(0.1).id)
    web.admin.post("/api/v1/models/versions/2/restore").raise_for_status()
    assert in_use(web) == variant(0.2).id
    assert web.admin.post("/api/v1/models/versions/9/restore").status_code == 404
    store = "--store", tmp_path / "store.db"
    assert cli("models", "restore", 1, *store).code == 0
    assert cli("models", "rollback", "--version", 3, *store).code == 2
    listed = cli("models", "versions", "--format", "json", *store).rows
    assert [(row["origin"], bool(row["rolled_back"])) for row in listed] == [
        ("restore", False),
        ("restore", False),
        ("upload", True),
        ("upload", False),
    ]


def test_thresholds_that_differ_read_differently():
    assert distinctly([0.5, 0.9]) == ["0.500", "0.900"]
    assert distinctly([0.99961, 0.99998]) == ["0.99961", "0.99998"]


def test_training_finds_the_store_in_the_config_file(web, cli, tmp_path, monkeypatch):
    store_accounts(web.store, 70, 1, label=0, **SHOPS)
    store_accounts(web.store, 70, 2, label=1, **THIEVES)
    (tmp_path / "chainsieve.toml").write_text('store = "store.db"\nport = 8645\n')
    monkeypatch.setenv("CHAINSIEVE_CONFIG", str(tmp_path / "chainsieve.toml"))
    old, new = cli("train", "--from-store", "--no-promote", "--format", "json").rows
    assert new["caught"] > old["caught"]


def test_labels_teach_the_model_what_it_got_wrong(web, cli, tmp_path):
    store_accounts(web.store, 70, 1, label=0, **SHOPS)
    store_accounts(web.store, 70, 2, label=1, **THIEVES)
    arguments = "train", "--from-store", "--store", tmp_path / "store.db", "--format", "json"
    old, new = cli(*arguments, "--out", tmp_path / "new.chainsieve").rows
    assert new["recall_at_1pct_fpr"] > old["recall_at_1pct_fpr"]
    assert new["caught"] > old["caught"]
    eventually(lambda: in_use(web) == new["id"] == load_model(tmp_path / "new.chainsieve").id)
    learnt = set(web.service.account_scorer.model.attachments["trained_on"])
    learnt -= set(shipped_model("accounts").attachments["trained_on"])
    assert len(learnt) + new["fraud"] + new["ordinary"] == 140
    assert "already learnt" in cli(*arguments).err


def test_a_worse_candidate_is_not_promoted(store):
    store_accounts(store, 70, 1, label=1, **SHOPS)
    store_accounts(store, 70, 2, label=0, **THIEVES)
    shipped = shipped_model("accounts")
    train, _ = feedback._divided(feedback._labelled(store, shipped), shipped)
    with store.writing() as connection:
        mistaken = "UPDATE labels SET label = 1 - label WHERE address = ?"
        store.execute_many(connection, mistaken, [(str(address),) for address in train.ids])
    outcome = train_from_store(store.path)
    assert not outcome.promoted
    assert "Not promoted" in outcome.summary
    assert model_versions.current_model(store, "accounts") is shipped


def test_accounts_that_the_current_model_knows_are_never_tested_on(store):
    shops = store_accounts(store, 90, 1, label=0, **SHOPS)
    store_accounts(store, 70, 2, label=1, **THIEVES)
    knowing = replace(
        shipped_model("accounts"), attachments={"trained_on": fingerprints(shops[:30])}
    )
    _, test = feedback._divided(feedback._labelled(store, knowing), knowing)
    assert not set(test.ids) & set(shops[:30])
    assert set(test.ids) & set(shops[30:])
    knowing = replace(knowing, attachments={"trained_on": fingerprints(shops)})
    with pytest.raises(InputError, match="was trained on 90 of the 160 labelled accounts"):
        feedback._divided(feedback._labelled(store, knowing), knowing)


def test_a_candidate_may_not_flag_more_of_the_unlabelled_traffic(store, tmp_path):
    store_accounts(store, 70, 1, label=0, **SHOPS)
    store_accounts(store, 70, 2, label=1, **THIEVES)
    bystanders = store_accounts(store, 300, 3, **THIEVES)
    train_from_store(store.path, tmp_path / "new.chainsieve", promote=False)

    def flagged(model):
        scores = model.predictor.scores(stored_features(store, model, bystanders)[1])
        return np.sum(scores >= model.thresholds.elevated)

    allowed = max(flagged(shipped_model("accounts")), 3)
    assert flagged(load_model(tmp_path / "new.chainsieve")) <= allowed


def test_verdicts_and_reviews_are_no_labels(web, tmp_path):
    store_accounts(web.store, 50, 1, **SHOPS)
    alert(web.store, 1)
    web.reviewer.put("/api/v1/alerts/1/review", json={"review": "confirmed"}).raise_for_status()
    with pytest.raises(InputError, match="too few labels: 0 accounts"):
        train_from_store(tmp_path / "store.db")


def test_recalibration_meets_the_budgets_on_the_deployments_traffic(web):
    path, shipped = "/api/v1/models/accounts/recalibration", in_use(web)
    assert web.admin.post(path, json={}).status_code == 409
    owners = store_accounts(web.store, 1100, 1, payers=(2, 9), gap=20_000, keeps=0.01)
    store_accounts(web.store, 30, 2, label=1, **SHOPS)
    preview = web.admin.post(path, json={}).json()
    assert (preview["accounts"], preview["applied"], in_use(web)) == (1100, False, shipped)
    web.admin.post(path, json={"apply": True}).raise_for_status()
    model = web.service.account_scorer.model
    scores = model.predictor.scores(stored_features(web.store, model, owners)[1])
    verdicts = list(model.thresholds.verdicts(scores))
    assert (verdicts.count("elevated"), verdicts.count("high")) == (10, 1)

"""The `Transfer` events among logs."""

from dataclasses import replace

from chainsieve.chain.tokens import TRANSFER_TOPIC
from chainsieve.sources.fields import Fields

# These log the coin's own transfers as if it were a token: EIP-7708's, and Polygon's.
_COIN_LOGGERS = ["0x" + "f" * 39 + "e", "0x" + "0" * 36 + "1010"]


def transfer_events(fields: Fields) -> Fields:
    """The `Transfer` events among logs, as a table of token transfers."""
    if fields.column("topics"):
        topics = fields.text("topics").str.extract_all("0x[0-9a-f]{64}")
        topic = [topics.list.get(index, null_on_oob=True) for index in range(4)]
    else:
        topic = [fields.text(f"topic{index}") for index in range(4)]
    data = fields.text("value")
    nft = topic[3].is_not_null()
    kept = (
        (topic[0] == TRANSFER_TOPIC)
        & topic[2].is_not_null()
        & (nft | (data.str.len_bytes() == 66))
        & ~fields.text("token").is_in(_COIN_LOGGERS)
        & ~fields.flags("removed").fill_null(False)
    )
    events = fields.table.frame.with_columns(
        ("0x" + topic[1].str.tail(40)).alias("from"),
        ("0x" + topic[2].str.tail(40)).alias("to"),
        data.set(nft, "0x1").alias(fields.required("value")),
        fields.integers("decimals")
        .set(nft, 0)
        .alias(fields.column("decimals") or "token_decimals"),
    )
    return Fields(replace(fields.table, frame=events), fields.layout).filter(kept)

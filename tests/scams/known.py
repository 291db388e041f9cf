"""The cases that the guard gets wrong, and why. Each is a strict xfail."""

_LIKE_A_PRESALE = "it records its payer, though only the owner can be paid"

MISSED = {
    "bait/balance_that_cannot_be_withdrawn": _LIKE_A_PRESALE,
    "bait/presale": _LIKE_A_PRESALE,
}
FALSE_ALARMS = {}

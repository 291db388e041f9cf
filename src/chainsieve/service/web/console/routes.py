"""Every page of the console."""

from fastapi import APIRouter

from chainsieve.service.web.console import (
    address,
    admin,
    alerts,
    checking,
    holds,
    records,
    rendering,
    search,
    sign_in,
    tracing,
    transaction,
)

router = APIRouter()

for _module in (
    *(sign_in, rendering, holds, alerts, records, search),
    *(address, transaction, tracing, checking, admin),
):
    router.include_router(_module.router)

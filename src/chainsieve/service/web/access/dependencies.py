"""What a route can ask for: a user with at least some role, and the service."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from chainsieve.service.core import Service
from chainsieve.service.web.access.tokens import Role, User


def require(user: User, role: Role) -> User:
    if not user.may(role):
        raise HTTPException(403, f"this needs the {role} role, and {user.name} is {user.role}")
    return user


def _with_role(role: Role) -> object:
    async def user(request: Request) -> User:
        return require(request.state.user, role)

    return Depends(user)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Reader = Annotated[User, _with_role(Role.READ_ONLY)]
Reviewer = Annotated[User, _with_role(Role.REVIEWER)]
Admin = Annotated[User, _with_role(Role.ADMIN)]
Served = Annotated[Service, Depends(_service)]

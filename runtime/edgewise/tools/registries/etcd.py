"""etcd through its JSON gateway: one leased key for each instance."""

import json
import math
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from edgewise.tools.instance import Instance
from edgewise.tools.registries import Offer
from edgewise.tools.registries.client import RegistryClient
from edgewise.tools.settings import RegistryTable

HEARTBEATS_IN_A_LEASE = 3


class Etcd(RegistryClient):
    def __init__(self, root: Path, table: RegistryTable) -> None:
        super().__init__(root, table, table.url)
        self._leases: dict[tuple[str, str], str] = {}

    async def services(self) -> list[str]:
        return list(dict.fromkeys(service for service, _ in await self._under(self._key())))

    async def instances(self, service: str) -> list[Instance]:
        return [Instance(url) for _, url in await self._under(self._key(service))]

    async def register(self, offer: Offer) -> None:
        seconds = math.ceil(self.table.heartbeat * HEARTBEATS_IN_A_LEASE)
        with self._reading():
            lease = (await self._call("lease/grant", TTL=seconds))["ID"]
        self._leases[offer.service, offer.url] = lease
        key = self._key(offer.service) + quote(offer.url, safe="")
        await self._call(
            "kv/put", key=_bytes(key), value=_bytes(json.dumps(asdict(offer))), lease=lease
        )

    async def renew(self, offer: Offer) -> bool:
        lease = self._leases[offer.service, offer.url]
        with self._reading():
            return int((await self._call("lease/keepalive", ID=lease))["result"].get("TTL", 0)) > 0

    async def leave(self, offer: Offer) -> None:
        if lease := self._leases.pop((offer.service, offer.url), None):
            await self._call("lease/revoke", ID=lease)

    def _key(self, *more: str) -> str:
        parts = ("edgewise", self.table.namespace, *more)
        return "".join(f"/{quote(part, safe='')}" for part in parts) + "/"

    async def _under(self, prefix: str) -> list[tuple[str, str]]:
        """The service and URL in each key. "0" is the character after "/"."""
        end = prefix[:-1] + "0"
        found = []
        with self._reading():
            reply = await self._call(
                "kv/range", key=_bytes(prefix), range_end=_bytes(end), keys_only=True
            )
            for pair in reply.get("kvs", ()):
                with suppress(ValueError):
                    _, _, _, service, url = b64decode(pair["key"]).decode().split("/")
                    found.append((unquote(service), unquote(url)))
        return found

    async def _call(self, method: str, **fields: Any) -> Any:
        response = await self._request("POST", f"/v3/{method}", json=fields)
        if not response.is_success:
            raise self._refusal(response)
        with self._reading():
            return response.json()

    async def _log_in(self, username: str, password: str) -> str:
        fields = {"name": username, "password": password}
        response = await self._send("POST", "/v3/auth/authenticate", json=fields)
        if not response.is_success:
            raise self._refusal(response, logging_in=True)
        with self._reading():
            return str(response.json()["token"])


def _bytes(text: str) -> str:
    return b64encode(text.encode()).decode()

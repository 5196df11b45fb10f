"""A stand-in for the parts of Nacos 3's HTTP API that Edgewise uses, after its controllers."""

import json
import math
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic
from urllib.parse import parse_qsl, urlsplit

USERNAME, PASSWORD = "nacos", "stand-in-password"
# Nacos's are 15 and 30.
UNHEALTHY_SECONDS, REMOVED_SECONDS = 2, 4


class Refusal(Exception):
    """An HTTP status and a Nacos code."""


class StandIn:
    def __init__(self, port):
        self.port, self.tokens = port, set()
        self._lock = threading.Lock()

    def start(self):
        self._instances, self._servers = {}, {}
        self.tokens.clear()
        self._http = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._http.nacos = self
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._http.shutdown()
        self._http.server_close()

    def answer(self, method, path, form, authorization):
        if (method, path) == ("POST", "/nacos/v3/auth/user/login"):
            if (form.get("username"), form.get("password")) != (USERNAME, PASSWORD):
                raise Refusal(403, 10001)
            self.tokens.add(token := secrets.token_hex())
            return {"accessToken": token, "tokenTtl": 18000}
        if "/admin/" in path and authorization.removeprefix("Bearer ") not in self.tokens:
            raise Refusal(403, 10001)
        handle = {
            "POST client/ns/instance": self._register,
            "DELETE client/ns/instance": self._deregister,
            "GET client/ns/instance/list": self._hosts,
            "GET admin/ai/mcp/list": self._page,
            "GET admin/ai/mcp": self._detail,
            "POST admin/ai/mcp": lambda form: self._store(form, creating=True),
            "PUT admin/ai/mcp": lambda form: self._store(form, creating=False),
        }[f"{method} {path.removeprefix('/nacos/v3/')}"]
        form = {"namespaceId": "public", "groupName": "DEFAULT_GROUP"} | form
        with self._lock:
            return {"code": 0, "message": "success", "data": handle(form)}

    def _service(self, form):
        key = form["namespaceId"], form["groupName"], form["serviceName"]
        known = self._instances.get(key, {}).items()
        alive = {at: host for at, host in known if monotonic() - host["beat"] < REMOVED_SECONDS}
        self._instances[key] = alive
        return alive

    def _register(self, form):
        hosts, at = self._service(form), (form["ip"], int(form["port"]))
        if form.get("heartBeat") != "true":
            hosts[at] = {"metadata": json.loads(form.get("metadata", "{}"))}
        elif at not in hosts:
            raise Refusal(200, 21003)
        hosts[at]["beat"] = monotonic()
        return "ok"

    def _deregister(self, form):
        self._service(form).pop((form["ip"], int(form["port"])), None)
        return "ok"

    def _hosts(self, form):
        return [
            {"ip": ip, "port": port, "enabled": True, "metadata": host["metadata"]}
            | {"healthy": monotonic() - host["beat"] < UNHEALTHY_SECONDS}
            for (ip, port), host in self._service(form).items()
        ]

    def _page(self, form):
        servers = [s["basic"] for (ns, _), s in self._servers.items() if ns == form["namespaceId"]]
        number, size = int(form["pageNo"]), int(form["pageSize"])
        return {
            "totalCount": len(servers),
            "pagesAvailable": math.ceil(len(servers) / size),
            "pageItems": servers[(number - 1) * size : number * size],
        }

    def _detail(self, form):
        server = self._servers.get((form["namespaceId"], form["mcpName"]))
        if server is None:
            raise Refusal(404, 50000)
        reference, path = server["reference"], server["basic"]["remoteServerConfig"]["exportPath"]
        endpoints = [
            {"protocol": reference.get("transportProtocol"), "path": path}
            | {"address": host["ip"], "port": host["port"]}
            for host in self._hosts(reference)
            if host["healthy"]
        ]
        return server["basic"] | {"backendEndpoints": endpoints, "toolSpec": server["tools"]}

    def _store(self, form, creating):
        basic, tools, endpoint = (
            json.loads(form[f"{part}Specification"]) for part in ("server", "tool", "endpoint")
        )
        key = form["namespaceId"], basic["name"]
        if creating == (key in self._servers):
            raise Refusal(409, 20005) if creating else Refusal(404, 50000)
        complete = {"namespaceId", "groupName", "serviceName"} <= endpoint["data"].keys()
        if not (basic["versionDetail"]["version"] and endpoint["type"] == "REF" and complete):
            raise Refusal(400, 20002)
        self._servers[key] = {"basic": basic, "tools": tools, "reference": endpoint["data"]}
        return "ok"


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        form = dict(parse_qsl(f"{url.query}&{body}"))
        authorization = self.headers.get("Authorization", "")
        try:
            status, reply = (
                200,
                self.server.nacos.answer(self.command, url.path, form, authorization),
            )
        except Refusal as refusal:
            status, reply = refusal.args[0], {"code": refusal.args[1], "message": "refused"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = do_DELETE = _handle

    def log_message(self, *_):
        pass

"""Stand-ins for DANDI, Dryad and plain file hosts, on loopback."""

import hashlib
import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

PAGE = b"<!DOCTYPE html><html><body>Making sure you're not a bot!</body></html>"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    body: str


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        url, length = urlsplit(self.path), int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length).decode()
        request = Request(
            self.command, unquote(url.path), dict(parse_qsl(url.query)), dict(self.headers), body
        )
        self.server.requests.append(request)
        faults = self.server.faults[request.path]
        reply = self.server.reply(request)
        status, headers, content = faults.pop(0)(request, reply) if faults else reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = respond  # noqa: N815

    def log_message(self, *_):
        pass


class Host(ThreadingHTTPServer):
    """Serves `files` by path, with ranges. `faults[path]` spoil its next replies in turn."""

    root = ""

    def __init__(self, files=None, service=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.service = {} if files is None else files, service
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.faults = [], defaultdict(list)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def reply(self, request):
        if (content := self.files.get(request.path[1:])) is None:
            return 404, {}, b""
        if "Range" not in request.headers:
            return 200, {}, content
        first = int(request.headers["Range"].removeprefix("bytes=").rstrip("-"))
        return (
            206,
            {"Content-Range": f"bytes {first}-{len(content) - 1}/{len(content)}"},
            content[first:],
        )

    def fetched(self):
        return sorted(request.path[1:] for request in self.requests if request.method == "GET")


def as_json(value):
    return 200, {"Content-Type": "application/json"}, json.dumps(value).encode()


def status(code, **headers):
    return lambda request, reply: (code, {k.replace("_", "-"): v for k, v in headers.items()}, b"")


def cut_at(count):
    return lambda request, reply: (
        reply[0],
        reply[1] | {"Content-Length": len(reply[2])},
        reply[2][:count],
    )


def web_page(content_type="text/html"):
    return lambda request, reply: (200, {"Content-Type": content_type}, PAGE)


def flipped(request, reply):
    return reply[0], reply[1], reply[2][:-1] + bytes([reply[2][-1] ^ 1])


class Dandi(Host):
    """One version of one dandiset, two assets to a page. The bytes are on another host."""

    root = "/api"

    def __init__(self, storage, dandiset, version, sessions=None, sha256=True):
        super().__init__(service="DANDI")
        self.storage, self.dandiset, self.version = storage, dandiset, version
        self.sessions, self.sha256 = sessions or {}, sha256

    def reply(self, request):
        path, base = request.path.removeprefix("/api"), f"/dandisets/{self.dandiset}/"
        dates = {"created": "2024-01-01T00:00:00Z", "modified": "2024-01-01T00:00:00Z"}
        version = dates | {
            "version": self.version,
            "name": "",
            "asset_count": 1,
            "size": 1,
            "status": "Valid",
        }
        if path == "/info/":
            versions = {"version": "1.0.0", "cli-minimal-version": "0.1.0", "cli-bad-versions": []}
            return as_json(versions | {"services": {"api": {"url": self.url + "/api"}}})
        if path == base:
            published = None if self.version == "draft" else version
            about = {"identifier": self.dandiset, "contact_person": "", "embargo_status": "OPEN"}
            draft = version | {"version": "draft"}
            return as_json(
                dates | about | {"most_recent_published_version": published, "draft_version": draft}
            )
        if path == f"{base}versions/{self.version}/assets/":
            assets = [self.asset(name) for name in sorted(self.storage.files)]
            page = int(request.query.get("page", 1))
            # Asked for more, a server may give fewer; this one links its pages in its own way.
            query = urlencode(request.query | {"page": page + 1, "after": page})
            following = f"{self.url}{request.path}?{query}" if 2 * page < len(assets) else None
            return as_json(
                {
                    "count": len(assets),
                    "next": following,
                    "results": assets[2 * page - 2 : 2 * page],
                }
            )
        for name in self.storage.files:
            if path == f"/assets/{self.asset(name)['asset_id']}/download/":
                return 302, {"Location": f"{self.storage.url}/{name}?signature=SIGNED"}, b""
        return 404, {}, b"{}"

    def asset(self, name):
        content = self.storage.files[name]
        digest = {"dandi:dandi-etag": hashlib.md5(hashlib.md5(content).digest()).hexdigest() + "-1"}
        if self.sha256:
            digest["dandi:sha2-256"] = hashlib.sha256(content).hexdigest()
        session = {"schemaKey": "Session", "startDate": self.sessions.get(name)}
        return {
            "asset_id": hashlib.md5(name.encode() + content).hexdigest(),
            "path": name,
            "size": len(content),
            "metadata": {"digest": digest, "wasGeneratedBy": [{"schemaKey": "Activity"}, session]},
        }


class Dryad(Host):
    """Three versions, of which the second is the one to keep to; one entry to a page."""

    ID, SECRET, TOKEN = "an-id-1234", "a-secret-5678", "a-token-9012"

    def __init__(self, storage):
        super().__init__(service="DRYAD")
        self.storage, self.download_host = storage, ""

    def reply(self, request):
        if request.path == "/oauth/token":
            form = dict(parse_qsl(request.body))
            wanted = {
                "client_id": self.ID,
                "client_secret": self.SECRET,
                "grant_type": "client_credentials",
            }
            return as_json({"access_token": self.TOKEN}) if form == wanted else (401, {}, b"{}")
        if request.path == "/api/v2/datasets/doi:10.5061/dryad.cvdncjt7n/versions":
            versions = [
                {
                    "publicationDate": date,
                    "_links": {"stash:files": {"href": f"/api/v2/versions/{n}/files"}},
                }
                for n, date in enumerate(["2023-08-21", "2023-09-29", "2030-01-01"])
            ]
            return self.page(request, "versions", versions)
        if request.path == "/api/v2/versions/1/files":
            files = [
                {
                    "path": name,
                    "size": len(content),
                    "digest": hashlib.md5(content).hexdigest(),
                    "digestType": "md5",
                    "_links": {
                        "stash:download": {
                            "href": f"{self.download_host}/api/v2/files/{name}/download"
                        }
                    },
                }
                for name, content in self.storage.files.items()
            ]
            return self.page(request, "files", files)
        if request.path.endswith("/download"):
            if request.headers.get("Authorization") != f"Bearer {self.TOKEN}":
                return 401, {}, b"{}"
            return (
                302,
                {"Location": f"{self.storage.url}/{request.path.split('/')[-2]}?signature=SIGNED"},
                b"",
            )
        return 404, {}, b"{}"

    def page(self, request, kind, items):
        page = int(request.query.get("page", 1))
        links = {"next": {"href": f"{request.path}?page={page + 1}"}} if page < len(items) else {}
        return as_json({"_links": links, "_embedded": {f"stash:{kind}": items[page - 1 : page]}})

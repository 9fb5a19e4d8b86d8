"""A local stand-in for the Hugging Face Hub's dataset API, with one repository and faults."""

import base64
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

TOKEN = "stand-in-token"


def _is_private(asked):
    """Older clients send `private`."""
    return asked.get("visibility") == "private" or asked.get("private", False)


class Hub:
    def __init__(self, repo="lab/demo"):
        self.repo = repo
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def reset(self):
        self.exists, self.private, self.gated = False, True, False
        self.commits, self.tags, self.blobs = {}, {}, {}
        self.requests = []  # the name of each step that was asked for
        self.fail_once = {}  # a step's name, to the status that it answers with
        self.lose_reply = set()  # steps that take effect, and then answer with an error
        self.corrupt = None  # a path that is stored with other bytes than were sent
        self.add_commit({".gitattributes": b"*.parquet filter=lfs\n"})

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def environment(self, home):
        """Points the real clients here, and switches off their side traffic."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "NO_PROXY": "127.0.0.1",
        }

    @property
    def files(self):
        return self.commits[self.main]

    def add_commit(self, files):
        self.main = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[self.main] = files
        return self.main

    def resolve(self, revision):
        commit = self.main if revision == "main" else self.tags.get(revision, revision)
        if commit not in self.commits:
            raise _Refusal(404, "RevisionNotFound")
        return commit

    def routes(self):
        api, site = f"/api/datasets/{self.repo}", f"/datasets/{self.repo}"
        return {
            "POST /api/repos/create": self.create,
            "POST /api/validate-yaml": self.validate,
            f"POST {api}/preupload/main": self.preupload,
            f"POST {site}.git/info/lfs/objects/batch": self.batch,
            r"PUT /blobs/(\w+)": self.upload,
            f"POST {api}/commit/main": self.commit,
            f"POST {api}/tag/(.+)": self.tag,
            f"PUT {api}/settings": self.settings,
            f"GET {api}/refs": self.refs,
            f"GET {api}(?:/revision/(.+))?": self.info,
            f"GET {api}/tree/([^/]+)/?(.*)": self.tree,
            f"POST {api}/paths-info/(.+)": self.paths,
            f"(?:GET|HEAD) {site}/resolve/([^/]+)/(.+)": self.download,
        }

    def create(self, request):
        status = 409 if self.exists else 200
        if not self.exists:
            self.exists, self.private = True, _is_private(request.json())
        return status, {"url": f"{self.url}/datasets/{self.repo}"}

    def validate(self, request):
        header = yaml.safe_load(request.json()["content"].split("---\n")[1])
        wrong = [
            code for code in header.get("language", []) if not re.fullmatch("[a-z]{2,3}", code)
        ]
        return (400, {"errors": [{"message": f"language: {wrong}"}]}) if wrong else (200, {})

    def preupload(self, request):
        files = []
        for path in (file["path"] for file in request.json()["files"]):
            known = {"oid": _oid(path, self.files[path])} if path in self.files else {}
            mode = "lfs" if _is_large(path) else "regular"
            files.append({"path": path, "uploadMode": mode, "shouldIgnore": False, **known})
        return 200, {"files": files}

    def batch(self, request):
        objects = [
            {**blob, "actions": {"upload": {"href": f"{self.url}/blobs/{blob['oid']}"}}}
            for blob in request.json()["objects"]
        ]
        return 200, {"transfer": "basic", "objects": objects}

    def upload(self, request, oid):
        self.blobs[oid] = request.body
        return 200, {}

    def commit(self, request):
        files = dict(self.files)
        for line in map(json.loads, request.body.splitlines()):
            key, value = line["key"], line["value"]
            if key == "header" and value.get("parentCommit", self.main) != self.main:
                raise _Refusal(412)
            if key == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif key == "lfsFile":
                files[value["path"]] = self.blobs[value["oid"]]
            elif key == "deletedFile":
                del files[value["path"]]
        if self.corrupt:
            files[self.corrupt] += b"!"
        oid = self.add_commit(files)
        return 200, {"commitUrl": f"{self.url}/datasets/{self.repo}/commit/{oid}", "commitOid": oid}

    def tag(self, request, revision):
        name = request.json()["tag"]
        if name in self.tags:
            raise _Refusal(409)
        self.tags[name] = self.resolve(revision)
        return 200, {}

    def settings(self, request):
        asked = request.json()
        self.gated = asked.get("gated", self.gated)
        if asked.keys() & {"visibility", "private"}:
            self.private = _is_private(asked)
        return 200, {}

    def refs(self, request):
        tags = [
            {
                "name": n,
                "ref": f"refs/tags/{n}",
                "targetCommit": c[::-1],
            }  # an annotated tag has its own
            for n, c in self.tags.items()
        ]
        main = {"name": "main", "ref": "refs/heads/main", "targetCommit": self.main}
        return 200, {"branches": [main], "converts": [], "tags": tags}

    def info(self, request, revision):
        commit = self.resolve(revision or "main")
        siblings = [{"rfilename": path} for path in self.commits[commit]]
        access = {"private": self.private, "gated": self.gated}
        return 200, {"id": self.repo, "sha": commit, "siblings": siblings, **access}

    def _entries(self, revision):
        files = self.commits[self.resolve(revision)]
        folders = {path.rpartition("/")[0] for path in files} - {""}
        return [{"type": "directory", "path": path, "oid": "0" * 40} for path in folders] + [
            {"type": "file", "path": path, "size": len(content), "oid": _oid(path, content)}
            for path, content in files.items()
        ]

    def tree(self, request, revision, folder):
        recursive = parse_qs(urlsplit(request.path).query).get("recursive", [""])[0].lower()
        entries = [
            entry
            for entry in self._entries(revision)
            if entry["path"].rpartition("/")[0] == folder or (recursive == "true" and not folder)
        ]
        if not entries:
            raise _Refusal(404, "EntryNotFound")
        return 200, entries

    def paths(self, request, revision):
        asked = parse_qs(request.body.decode()).get("paths", [])
        return 200, [entry for entry in self._entries(revision) if entry["path"] in asked]

    def download(self, request, revision, path):
        commit = self.resolve(revision)
        request.reply_headers["X-Repo-Commit"] = commit
        if path not in self.commits[commit]:
            raise _Refusal(404, "EntryNotFound")
        content = self.commits[commit][path]
        request.reply_headers["ETag"] = f'"{_oid(path, content)}"'
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", "")):
            return 206, content[int(span[1]) : int(span[2] or len(content)) + 1]
        return 200, content


class _Refusal(Exception):
    def __init__(self, status, code=""):
        self.status, self.code = status, code


def _is_large(path):
    return path.endswith((".parquet", ".png"))


def _oid(path, content):
    if _is_large(path):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def json(self):
        return json.loads(self.body)

    def _step(self):
        hub, asked = self.server.hub, f"{self.command} {unquote(urlsplit(self.path).path)}"
        for pattern, step in hub.routes().items():
            if not (match := re.fullmatch(pattern, asked)):
                continue
            name = step.__name__
            hub.requests.append(name)
            if name != "upload" and self.headers.get("Authorization") != f"Bearer {TOKEN}":
                raise _Refusal(401)
            if not hub.exists and name != "create":
                break
            if name in hub.fail_once:
                raise _Refusal(hub.fail_once.pop(name))
            reply = step(self, *match.groups())
            if name in hub.lose_reply:
                hub.lose_reply.remove(name)
                raise _Refusal(400)
            return reply
        raise _Refusal(404, "RepoNotFound")

    def _serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.reply_headers = {}
        try:
            status, content = self._step()
        except _Refusal as refusal:
            status, content = refusal.status, {"error": refusal.code or "The stand-in refused."}
            self.reply_headers["X-Error-Code"] = refusal.code
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {**self.reply_headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = _serve

    def log_message(self, *_):
        pass

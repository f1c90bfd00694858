"""A stand-in for GitHub on loopback: the REST calls that the action makes, and git over HTTP."""

import base64
import io
import json
import os
import re
import subprocess
import threading
import zipfile
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.github.description import description

TOKEN, REPOSITORY = "dummy", "o/r"
BOT = {"login": "github-actions[bot]", "type": "Bot"}
_REPO = "/repos/{owner}/{repo}"
_ROUTES = {
    ("GET", "/user"): "user",
    ("GET", _REPO + "/issues/{issue_number}/comments"): "list_comments",
    ("POST", _REPO + "/issues/{issue_number}/comments"): "add_comment",
    ("PATCH", _REPO + "/issues/comments/{comment_id}"): "edit_comment",
    ("GET", _REPO + "/pulls"): "list_pulls",
    ("POST", _REPO + "/pulls"): "add_pull",
    ("GET", _REPO + "/pulls/{pull_number}"): "get_pull",
    ("PATCH", _REPO + "/pulls/{pull_number}"): "edit_pull",
    ("GET", _REPO + "/actions/runs/{run_id}/artifacts"): "list_artifacts",
    ("GET", _REPO + "/actions/artifacts/{artifact_id}/{archive_format}"): "get_artifact",
}


@dataclass
class Fault:
    method: str
    status: int
    """0 drops the connection."""
    headers: dict = field(default_factory=dict)
    message: str = "Something went wrong"
    takes_effect: bool = False
    times: int = 1


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Hub:
    """The repository is private. Its bare clone is `home/o/r`."""

    def __init__(self, home):
        self.home, self.bare = home, home / REPOSITORY
        self.comments, self.pulls, self.artifacts = [], {}, []
        self.requests, self.faults, self.complaints = [], [], []
        self.author, self.comment_limit = BOT, 65_536
        self.read_only, self.may_open_pulls = False, True
        self.before_push = []
        """Each is called once, between a push's look at the branches and its update."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub, self.port = self, self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = f"{self.url}/api/v3"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        assert not self.complaints

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.bare, text=True).strip()

    def sent(self, method):
        return sum(request[0] == method for request in self.requests)

    def comment(self, body, user, number=1):
        self.comments.append({"id": 1000 + len(self.comments), "body": body, "user": user, "number": number})

    def open_pull(self, sha, branch="topic", source=REPOSITORY, base="main", **more):
        number = len(self.pulls) + 1
        head = {"sha": sha, "ref": branch, "label": f"{source.split('/')[0]}:{branch}", "repo": {"full_name": source}}
        self.pulls[number] = {"number": number, "state": "open", "head": head, "base": {"ref": base}, **more}
        return self.pulls[number]

    def _page(self, items, query):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        link = {"Link": f'<{self.api}/elsewhere?page={page + 1}>; rel="next"'} if page * size < len(items) else {}
        return 200, items[(page - 1) * size : page * size], link

    def user(self, query, body):
        if self.author["type"] == "Bot":
            return 403, {"message": "Resource not accessible by integration"}, {}
        return 200, self.author, {}

    def _shown(self, comment):
        return {key: value for key, value in comment.items() if key != "number"}

    def list_comments(self, query, body, number):
        return self._page([self._shown(c) for c in self.comments if c["number"] == int(number)], query)

    def add_comment(self, query, body, number):
        if len(body["body"]) > self.comment_limit:
            return 422, {"message": "Validation Failed"}, {}
        self.comment(body["body"], self.author, int(number))
        return 201, self._shown(self.comments[-1]), {}

    def edit_comment(self, query, body, identity):
        if len(body["body"]) > self.comment_limit:
            return 422, {"message": "Validation Failed"}, {}
        (comment,) = (comment for comment in self.comments if comment["id"] == int(identity))
        comment["body"] = body["body"]
        return 200, self._shown(comment), {}

    def list_pulls(self, query, body):
        def matches(pull):
            has = {"state": pull["state"], "head": pull["head"]["label"], "base": pull["base"]["ref"]}
            return all(query.get(key, value) == value for key, value in has.items())

        return self._page([pull for pull in reversed(self.pulls.values()) if matches(pull)], query)

    def add_pull(self, query, body):
        if not self.may_open_pulls:
            return 403, {"message": "GitHub Actions is not permitted to create or approve pull requests."}, {}
        sha = self.git("rev-parse", f"refs/heads/{body['head']}")
        return 201, self.open_pull(sha, body["head"], base=body["base"], title=body["title"], body=body["body"]), {}

    def get_pull(self, query, body, number):
        return 200, self.pulls[int(number)], {}

    def edit_pull(self, query, body, number):
        self.pulls[int(number)].update(body)
        return 200, self.pulls[int(number)], {}

    def list_artifacts(self, query, body, run):
        found = [
            {"id": at, "name": name, "expired": False}
            for at, (of, name, _) in enumerate(self.artifacts)
            if of == int(run) and query.get("name", name) == name
        ]
        return 200, {"total_count": len(found), "artifacts": found}, {}

    def get_artifact(self, query, body, identity, archive_format):
        return 302, None, {"Location": f"{self.url}/storage/{identity}"}

    def _call(self, method, path, query, body):
        ((template, name, found),) = (
            (template, name, found)
            for (verb, template), name in _ROUTES.items()
            if verb == method
            and (found := re.fullmatch(re.sub(r"{\w+}", r"(\\w+)", template.replace(_REPO, "/repos/o/r")), path))
        )
        if description():
            description().check_request(method, template, query, body)
        if self.read_only and method != "GET":
            return 403, {"message": "Resource not accessible by integration"}, {}
        status, value, headers = getattr(self, name)(query, body, *found.groups())
        return status, description().checked_reply(method, template, status, value) if description() else value, headers

    def _rest(self, method, address, headers, data):
        assert headers.get_all("Authorization") == [f"Bearer {TOKEN}"]
        path, query = address.path.removeprefix("/api/v3"), dict(parse_qsl(address.query))
        self.requests.append((method, path))
        fault = next((fault for fault in self.faults if fault.method == method and fault.times), None)
        if not fault or fault.takes_effect:
            status, value, extra = self._call(method, path, query, json.loads(data) if data else None)
        if fault:
            fault.times -= 1
            status, value, extra = fault.status, {"message": fault.message}, fault.headers
        return status, b"" if value is None else json.dumps(value).encode(), extra

    def _git_over_http(self, method, address, headers, data):
        given = [value.split()[-1] for value in headers.get_all("Authorization", [])]
        if given != [base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()]:
            return 400 if len(given) > 1 else 401, b"", {}
        if "receive-pack" in address.geturl() and self.read_only:
            return 403, b"", {}
        if address.path.endswith("receive-pack") and self.before_push:
            self.before_push.pop(0)()
        environment = os.environ | {
            "GIT_PROJECT_ROOT": str(self.home), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "job",
            "REQUEST_METHOD": method, "PATH_INFO": address.path, "QUERY_STRING": address.query,
            "CONTENT_TYPE": headers.get("Content-Type", ""), "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        }  # fmt: skip
        printed = subprocess.run(["git", "http-backend"], input=data, env=environment, capture_output=True).stdout
        head, _, content = printed.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(fields.pop("Status", "200")[:3]), content, fields

    def answer(self, method, address, headers, data):
        if address.path.startswith("/storage/"):
            assert "Authorization" not in headers, "the token followed a redirect"
            return 200, self.artifacts[int(address.path.rpartition("/")[2])][2], {}
        serve = self._rest if address.path.startswith("/api/v3/") else self._git_over_http
        return serve(method, address, headers, data)


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        hub, data = self.server.hub, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, content, headers = hub.answer(self.command, urlsplit(self.path), self.headers, data)
        except Exception as error:
            hub.complaints.append(f"{self.command} {self.path}: {error!r:.600}")
            status, content, headers = 418, b"", {}
        if status:
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = _serve

    def log_message(self, *_):
        pass

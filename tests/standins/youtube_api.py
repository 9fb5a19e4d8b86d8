"""A local server that follows the reference of commentThreads.list and comments.list."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "stand-in-api-key"
CHANNEL = "UC" + "a" * 22
PARTS = {"commentThreads": {"id", "snippet", "replies"}, "comments": {"id", "snippet"}}
FILTERS = {"commentThreads": {"videoId", "allThreadsRelatedToChannelId"}, "comments": {"parentId"}}
OPTIONS = {"part", "maxResults", "pageToken", "textFormat"}
REPLIES_IN_A_THREAD = 5


def refusal(status, reason, message="Refused."):
    errors = [{"message": message, "domain": "youtube", "reason": reason}]
    return status, {"error": {"code": status, "message": message, "errors": errors}}


class YouTubeStandIn:
    """`faults` maps a request's number to the answer that it gets instead."""

    def __init__(self):
        self.videos, self.disabled, self.replies = {}, set(), {}
        self.faults, self.requests = {}, []
        self.page_size, self.token_age = 100, 0  # raise token_age to expire the tokens
        self.pinned = None

    def write(self, video, text, author="amina", parent=None):
        number = sum(map(len, [*self.videos.values(), *self.replies.values()]))
        id = f"{parent}.r{number}" if parent else f"Ugx{number:04d}AaABAg"
        comment = {"id": id, "text": text, "author": author, "parent": parent, "video": video}
        comment["at"] = f"2025-03-13T{number // 60:02d}:{number % 60:02d}:00Z"
        (self.replies if parent else self.videos).setdefault(parent or video, []).append(comment)
        return id

    def _comment(self, comment, asked):
        text = comment["text"]
        snippet = {
            "textDisplay": text if asked.get("textFormat") == "plainText" else f"<p>{text}</p>",
            "authorDisplayName": f"@{comment['author']}",
            "authorChannelId": {"value": f"UC{comment['author']}"},
            "authorProfileImageUrl": "https://example.org/picture.jpg",
            "likeCount": 2,
            "publishedAt": comment["at"],
            **({"parentId": comment["parent"]} if comment["parent"] else {}),
        }
        return {"kind": "youtube#comment", "id": comment["id"], "snippet": snippet}

    def _thread(self, comment, asked):
        replies = self.replies.get(comment["id"], [])
        snippet = {"videoId": comment["video"], "totalReplyCount": len(replies)}
        snippet["topLevelComment"] = self._comment(comment, asked)
        thread = {"kind": "youtube#commentThread", "id": comment["id"], "snippet": snippet}
        if replies and "replies" in asked["part"]:
            some = [self._comment(reply, asked) for reply in replies[:REPLIES_IN_A_THREAD]]
            thread["replies"] = {"comments": some}
        return thread

    def answer(self, method, asked, key):
        self.requests.append(asked)
        if len(self.requests) in self.faults:
            return self.faults[len(self.requests)]
        if key != KEY:
            return refusal(400, "badRequest", f"API key not valid: {key}.")
        allowed = OPTIONS | FILTERS[method] | ({"order"} if method == "commentThreads" else set())
        size = int(asked.get("maxResults", 20))
        fits = set(asked["part"].split(",")) <= PARTS[method] and 1 <= size <= 100
        if not fits or asked.keys() - allowed or len(asked.keys() & FILTERS[method]) != 1:
            return refusal(400, "invalidParameter")
        age, _, start = asked.get("pageToken", f"{self.token_age}-0").partition("-")
        if int(age) != self.token_age:
            return refusal(400, "processingFailure")
        if (video := asked.get("videoId")) in self.disabled:
            return refusal(403, "commentsDisabled")
        if video and video not in self.videos:
            return refusal(404, "videoNotFound")
        if method == "comments":
            items = [self._comment(reply, asked) for reply in self.replies[asked["parentId"]]]
        else:
            threads = [c for v, cs in self.videos.items() for c in cs if video in (v, None)]
            threads.sort(key=lambda c: (c["id"] == self.pinned, c["at"]), reverse=True)
            items = [self._thread(comment, asked) for comment in threads]
        end = int(start) + min(size, self.page_size)
        more = {"nextPageToken": f"{self.token_age}-{end}"} if end < len(items) else {}
        return 200, {"items": items[int(start) : end], **more}


@contextmanager
def serving(stand_in):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            method, key = url.path.removeprefix("/youtube/v3/"), self.headers["X-Goog-Api-Key"]
            status, body = stand_in.answer(method, dict(parse_qsl(url.query)), key)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

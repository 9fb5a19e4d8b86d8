"""A local server that follows the X API v2's documented behaviour, faults included."""

import json
import re
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "stand-in-bearer-token"
NEW_NAMES = {
    "referenced_tweets": "referenced_posts",
    "note_tweet": "note_post",
    "retweet_count": "repost_count",
    "tweets": "posts",
}
# What each vocabulary accepts: the guides' first, then the specification's.
SHARED_FIELDS = {"id", "text", "created_at", "geo", "lang", "public_metrics", "conversation_id"}
ACCEPTED = {
    False: {
        "tweet.fields": SHARED_FIELDS | {"author_id", "note_tweet", "referenced_tweets"},
        "expansions": {"author_id", "geo.place_id", "referenced_tweets.id"},
    },
    True: {
        "post.fields": SHARED_FIELDS | {"note_post"},
        "expansions": {"author_id", "geo.place_id", "referenced_posts"},
    },
}
ALWAYS_ACCEPTED = {
    "user.fields": {"id", "name", "username", "location"},
    "place.fields": {"id", "name", "full_name", "country", "country_code", "place_type"},
}
PROBLEMS = {
    "rate-limit": (429, "Too Many Requests", "rate-limit-exceeded"),
    "usage-cap": (429, "UsageCapExceeded", "usage-capped"),
    "no-credit": (402, "CreditsDepleted", "credits"),
    "spend-cap": (403, "SpendCapReached", "credits"),
    "forbidden": (403, "Client Forbidden", "client-forbidden"),
    "unavailable": (503, "Service Unavailable", "about:blank"),
}


def make_post(id, text, author="amina", at="2023-03-01T12:00:00", **more):
    """`more` takes location, place, retweeted and quoted (the last two are posts)."""
    created = datetime.fromisoformat(at).replace(tzinfo=UTC) if isinstance(at, str) else at
    return {"id": str(id), "text": text, "author": author, "at": created, **more}


def user_id(handle):
    return str(int.from_bytes(handle.encode()) % 10**12)


def _invalid(message):
    return 400, {"title": "Invalid Request", "errors": [{"message": message}]}


def _renamed(value):
    if isinstance(value, dict):
        return {NEW_NAMES.get(key, key): _renamed(inner) for key, inner in value.items()}
    return [_renamed(inner) for inner in value] if isinstance(value, list) else value


def _matches(query, text):
    """X's grammar, as far as words go: AND binds before OR, and brackets before both."""

    def clause(words):
        options = [[]]
        while words and (word := words.pop(0)) != ")":
            if word == "OR":
                options.append([])
            elif word == "(":
                options[-1].append(clause(words))
            else:
                options[-1].append(":" in word or word.strip('"').lower() in text)
        return any(map(all, options))

    return clause(re.findall(r'"[^"]*"|[()]|[^\s()]+', query))


class XStandIn:
    """`faults` maps a request's number to a key of PROBLEMS, or to empty, partial, errors-only,
    garbage or hang. `sold` lists the ids of all results served, and `billed` is in dollars."""

    def __init__(self, posts=(), new_vocabulary=False):
        self.posts, self.new_vocabulary = list(posts), new_vocabulary
        self.faults, self.requests, self.sold, self.billed = {}, [], [], 0.0
        self.most_results, self.token_age = 500, 0  # raise token_age to expire the cursors
        self.failing_ids = set()  # a lookup answers these with a server error
        self.on_request = lambda number: None
        self.url = None

    @property
    def environment(self):
        return {"MAVUNO_X_URL": self.url, "X_BEARER_TOKEN": TOKEN, "NO_PROXY": "127.0.0.1"}

    def answer(self, path, asked, authorization):
        self.requests.append(asked)
        self.on_request(len(self.requests))
        fault = self.faults.get(len(self.requests))
        if authorization != f"Bearer {TOKEN}":
            return 401, {"title": "Unauthorized", "detail": f"Unauthorized: {authorization}"}
        if fault in PROBLEMS:
            status, title, kind = PROBLEMS[fault]
            return status, {"title": title, "detail": title, "type": f"https://x/problems/{kind}"}
        accepted = ACCEPTED[self.new_vocabulary] | ALWAYS_ACCEPTED
        for name in (name for name in asked if name.endswith(("fields", "expansions"))):
            if not set(asked[name].split(",")) <= accepted.get(name, set()):
                return _invalid(f"The `{name}` query parameter or its value is not valid")
        if fault == "errors-only":
            return 200, {"errors": [{"title": "Internal Error"}]}
        if path == "/2/tweets":
            status, body = self._look_up(asked)
        else:
            status, body = self._search(path.endswith("/recent"), asked, fault == "empty")
        if fault == "partial":
            body["includes"]["users"].pop()
            body["errors"] = [{"title": "Forbidden", "resource_type": "user"}]
        if fault == "hang":
            time.sleep(0.6)
        return status, "<html>" if fault == "garbage" else body

    def _look_up(self, asked):
        ids = asked["ids"].split(",")
        if len(ids) > 100:
            return _invalid("ids takes at most 100")
        served = set(ids) - self.failing_ids
        body = self._page([post for post in self.posts if post["id"] in served], asked)
        found = {post["id"] for post in body.get("data", ())}
        kinds = {id: "resource-not-found" if id in served else "internal-error" for id in ids}
        errors = [
            {"type": f"https://api.x.com/2/problems/{kind}", "resource_id": id}
            for id, kind in kinds.items()
            if id not in found
        ]
        return 200, body | ({"errors": errors} if errors else {})

    def _search(self, recent, asked, empty):
        size, now = int(asked.get("max_results", 10)), time.time()
        if not 10 <= size <= (100 if recent else 500):
            return _invalid("max_results is out of range")
        if len(asked["query"]) > (512 if recent else 1024):
            return _invalid("query is too long")
        edge = now - (7 if recent else 30) * 86_400
        start, end = (
            datetime.fromisoformat(asked[name]).timestamp() if name in asked else default
            for name, default in (("start_time", edge), ("end_time", now - 30))
        )
        if (recent and start < edge) or end > now - 10 or start >= end:
            return _invalid("start_time or end_time is out of range")
        age, offset, _ = asked.get("next_token", f"{self.token_age}-0-").split("-")
        if int(age) != self.token_age:
            return _invalid("The `next_token` query parameter value is not valid")
        hits = [p for p in self.posts if start <= p["at"].timestamp() < end]
        hits = [p for p in hits if _matches(asked["query"], p["text"].lower())]
        hits.sort(key=lambda post: (post["at"], post["id"]), reverse=True)
        stop = int(offset) + (0 if empty else min(size, self.most_results))
        shown = hits[int(offset) : stop]
        meta = {"result_count": len(shown)}
        if stop < len(hits):
            meta["next_token"] = f"{self.token_age}-{stop}-{len(self.requests)}"
        return 200, self._page(shown, asked) | {"meta": meta}

    def _page(self, posts, asked):
        if not posts:
            return {}
        expansions, includes = asked.get("expansions", ""), {}
        if "author_id" in expansions:
            wants_location = "location" in asked.get("user.fields", "")
            includes["users"] = [
                {"id": user_id(p["author"]), "username": p["author"]}
                | ({"location": p["location"]} if wants_location and "location" in p else {})
                for p in {post["author"]: post for post in posts}.values()
            ]
        if "geo.place_id" in expansions:
            names = {post["place"] for post in posts if "place" in post}
            includes["places"] = [{"id": n, "full_name": n, "country_code": "KE"} for n in names]
        if "referenced_" in expansions:
            cited = {p[k]["id"]: p[k] for p in posts for k in ("retweeted", "quoted") if k in p}
            includes["tweets"] = [self._post(post, asked) for post in cited.values()]
        self.sold += [post["id"] for post in posts]
        self.billed += 0.005 * (len(posts) + len(includes.get("tweets", ())))
        self.billed += 0.010 * len(includes.get("users", ()))
        page = {"data": [self._post(post, asked) for post in posts], "includes": includes}
        return _renamed(page) if self.new_vocabulary else page

    def _post(self, post, asked):
        text = post["text"].replace("&", "&amp;")
        shown = {
            "id": post["id"],
            "text": text[: 140 if "retweeted" in post else 280],
            "author_id": user_id(post["author"]),
            "created_at": post["at"].strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            "public_metrics": {"like_count": 2, "retweet_count": 1},
        }
        if len(text) > 280 and "note_" in asked.get("tweet.fields", asked.get("post.fields")):
            shown["note_tweet"] = {"text": text}
        if "place" in post:
            shown["geo"] = {"place_id": post["place"]}
        for kind in ("retweeted", "quoted"):
            if kind in post:
                shown["referenced_tweets"] = [{"type": kind, "id": post[kind]["id"]}]
        return shown


@contextmanager
def serving(stand_in):
    """Serve on a free local port. Put `stand_in.environment` into the client's environment."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            asked = dict(parse_qsl(url.query))
            status, body = stand_in.answer(url.path, asked, self.headers["Authorization"])
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            try:
                self.send_response(status)
                self.send_header("x-rate-limit-remaining", "0" if status == 429 else "100")
                self.send_header("x-rate-limit-reset", str(int(time.time()) + 120))
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)
            except ConnectionError:
                pass  # the client gave up, or was killed

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    stand_in.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield stand_in
    finally:
        server.shutdown()
        server.server_close()

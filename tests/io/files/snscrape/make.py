"""Prints posts as the installed snscrape serialises them. It makes no request.

snscrape is GPL, so run this in an environment of its own: python make.py > VERSION.jsonl
"""

import dataclasses
from datetime import UTC, datetime

from snscrape.modules import twitter


def build(kind, **values):
    """An instance with those of the values that this version has a field for."""
    fields = dataclasses.fields(kind)
    required = {f.name: None for f in fields if f.default is dataclasses.MISSING}
    return kind(**required | {f.name: values[f.name] for f in fields if f.name in values})


def post(id, handle, text, **more):
    user = build(twitter.User, username=handle, id=id % 1000, location="Kanairo", displayname="M")
    return build(
        twitter.Tweet,
        url=f"https://twitter.com/{handle}/status/{id}",
        date=datetime(2023, 3, 30, 9, 15, tzinfo=UTC),
        **dict.fromkeys(("content", "rawContent", "renderedContent"), text),
        **{"id": id, "user": user, "likeCount": 3, "retweetCount": 0, "replyCount": 1} | more,
    )


original = post(
    1641368500000000101,
    "mfano_a",
    "Dere alikataa M-Pesa &amp; cash, akasema nicancel trip",
    coordinates=build(twitter.Coordinates, longitude=36.82, latitude=-1.29),
    place=build(twitter.Place, fullName="Nairobi, Kenya", countryCode="KE"),
)
posts = [
    original,
    post(1641368500000000102, "mfano_b", "RT @mfano_a: Dere alikataa…", retweetedTweet=original),
    post(1641368500000000103, "mfano_c", "Hii imenifanyikia pia", quotedTweet=original),
]
for name in ("TweetRef", "Tombstone"):
    if kind := getattr(twitter, name, None):
        posts.append(build(kind, id=1641368500000000104, text="This post is unavailable"))
for item in posts:
    print(item.json())

"""A post as snscrape, twscrape, API v1.1, API v2 and account archives write it.

One set of structs holds every spelling, so a file may mix them, and all else is skipped unparsed.
"""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

Id = int | str | float | None
Count = int | str | float | None

FIELDS = (
    "id", "url", "text", "author", "author_id", "created_at", "location", "place",
    "place_country", "longitude", "latitude", "query", "like_count", "retweet_count",
    "reply_count", "quote_count", "is_retweet", "referenced_id", "referenced_author",
    "referenced_author_id", "parent_id",
)  # fmt: skip


class User(Struct, gc=False, omit_defaults=True):
    id: Id = None
    id_str: Id = None
    username: str | None = None
    screen_name: str | None = None
    location: str | None = None


class Point(Struct, gc=False, omit_defaults=True):
    longitude: float | None = None
    latitude: float | None = None
    coordinates: list[Any] | None = None  # longitude first


class PostPlace(Struct, gc=False, omit_defaults=True):
    id: Id = None
    place_id: Id = None
    full_name: str | None = None
    fullName: str | None = None
    country_code: str | None = None
    countryCode: str | None = None
    coordinates: Point | list[Any] | None = None  # v1.1's bare list has the latitude first


class Metrics(Struct, gc=False, omit_defaults=True):
    like_count: Count = None
    retweet_count: Count = None
    repost_count: Count = None
    reply_count: Count = None
    quote_count: Count = None


class LongText(Struct, gc=False):
    text: str | None = None
    full_text: str | None = None


class Post(Metrics, gc=False):
    kind: str | None = field(default=None, name="_type")
    type: str | None = None  # in a v2 reference: retweeted, quoted or replied_to
    id: Id = None
    id_str: Id = None
    id_text: Id = field(default=None, name="id.str")
    url: str | None = None
    text: str | None = None
    full_text: str | None = None
    rawContent: str | None = None
    content: str | None = None
    extended_tweet: LongText | None = None
    note_tweet: LongText | None = None
    note_post: LongText | None = None
    date: Count = None
    created_at: Count = None
    user: User | str | None = None
    author: User | str | None = None
    username: str | None = None
    author_id: Id = None
    place: PostPlace | str | None = None
    geo: PostPlace | None = None
    coordinates: Point | list[Any] | None = None
    public_metrics: Metrics | None = None
    favorite_count: Count = None
    likeCount: Count = None
    retweetCount: Count = None
    replyCount: Count = None
    quoteCount: Count = None
    retweetedTweet: Post | None = None
    quotedTweet: Post | None = None
    retweeted_status: Post | None = None
    quoted_status: Post | None = None
    quoted_status_id_str: Id = None
    inReplyToTweetId: Id = None
    in_reply_to_status_id_str: Id = None
    referenced_tweets: list[Post] | None = None
    referenced_posts: list[Post] | None = None
    query: str | None = None
    keyword: str | None = None


class Includes(Struct, gc=False):
    users: list[User] = []
    places: list[PostPlace] = []
    tweets: list[Post] = []
    posts: list[Post] = []


class Lookup:
    """What a v2 page holds beside its posts, by id."""

    def __init__(self, includes: Includes, data: list[Post]) -> None:
        self.users = {user.id: user for user in includes.users}
        self.places = {place.id: place for place in includes.places}
        self.posts = {post.id: post for post in (*data, *includes.tweets, *includes.posts)}


NO_LOOKUP = Lookup(Includes(), [])
PLACEHOLDERS = ("Tombstone", "TweetRef")  # snscrape's stand-ins for posts that it could not get
_NOBODY, _NOWHERE = User(), PostPlace()


def whole_text(post: Post) -> str | None:
    if post.kind and post.kind.endswith(PLACEHOLDERS):
        return None
    if long := post.note_tweet or post.note_post or post.extended_tweet:
        return long.text or long.full_text or post.full_text or post.text
    return post.rawContent or post.full_text or post.content or post.text


def _user(post: Post, lookup: Lookup) -> User:
    user = post.user or post.author or lookup.users.get(post.author_id) or post.username or _NOBODY
    return User(username=user) if isinstance(user, str) else user


def _referenced(post: Post, lookup: Lookup) -> tuple[Post | None, bool]:
    """The post that this one retweets or quotes, and whether it is a retweet."""
    if original := post.retweetedTweet or post.retweeted_status:
        return original, True
    quoted = post.quotedTweet or post.quoted_status
    for reference in post.referenced_tweets or post.referenced_posts or ():
        if reference.type in ("retweeted", "reposted"):
            return lookup.posts.get(reference.id, reference), True
        if reference.type == "quoted":
            quoted = lookup.posts.get(reference.id, reference)
    return quoted, False


def _position(post: Post) -> tuple[Any, Any]:
    point = post.coordinates or (post.geo.coordinates if post.geo else None)
    if isinstance(point, Point):
        pair = point.coordinates or [point.longitude, point.latitude]
    else:
        pair = (point or [])[:: 1 if post.coordinates else -1]
    return (pair[0], pair[1]) if len(pair) == 2 else (None, None)


def _place(post: Post, lookup: Lookup) -> PostPlace:
    place = post.place or (post.geo and lookup.places.get(post.geo.place_id, post.geo)) or _NOWHERE
    return PostPlace(full_name=place) if isinstance(place, str) else place


def _counts(post: Post) -> tuple[Count, ...]:
    if post.likeCount is not None or post.retweetCount is not None:
        return post.likeCount, post.retweetCount, post.replyCount, post.quoteCount
    counts = post.public_metrics or post
    likes = post.favorite_count if counts.like_count is None else counts.like_count
    retweets = counts.repost_count if counts.retweet_count is None else counts.retweet_count
    return likes, retweets, counts.reply_count, counts.quote_count


def flatten(post: Post, lookup: Lookup, query: str | None) -> tuple[Any, ...]:
    """The post's values, in the order of FIELDS."""
    text, user = whole_text(post), _user(post, lookup)
    place = _place(post, lookup) if post.place or post.geo else _NOWHERE
    longitude, latitude = _position(post) if post.coordinates or post.geo else (None, None)
    likes, retweets, replies, quotes = _counts(post)
    other, is_retweet = _referenced(post, lookup)
    other_id, other_author = post.quoted_status_id_str, None
    other_account, parent = None, post.inReplyToTweetId or post.in_reply_to_status_id_str
    for reference in post.referenced_tweets or post.referenced_posts or ():
        parent = reference.id if reference.type == "replied_to" else parent
    if other:
        writer = _user(other, lookup)
        other_id, other_author = other.id_str or other.id, writer.username or writer.screen_name
        other_account = writer.id_str or writer.id or other.author_id
        if is_retweet and (original := whole_text(other)):
            # X cuts a retweet's own text short.
            lead = text.partition(": ")[0] if text and text.startswith("RT @") else None
            lead = lead or (other_author and f"RT @{other_author}")
            text = f"{lead}: {original}" if lead else original
    return (
        post.id_str or post.id_text or post.id, post.url, text,
        user.username or user.screen_name, user.id_str or user.id or post.author_id,
        post.created_at or post.date, user.location,
        place.full_name or place.fullName, place.country_code or place.countryCode,
        longitude, latitude, post.query or post.keyword or query,
        likes, retweets, replies, quotes, is_retweet, other_id, other_author, other_account,
        parent,
    )  # fmt: skip

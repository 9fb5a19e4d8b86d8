"""The headers that tables of posts usually have, and the shape that headers prove."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import filter as matching
from pathlib import Path

from mavuno.io.files.headers import first_column, header_key, require_column
from mavuno.io.platforms import Shape
from mavuno.io.platforms.table import ANY_PLATFORM, SHAPES

# For each field, its usual headers from the most to the least certain.
_USUAL = {
    "text": "full_text raw_content tweet_text tweet_content text tweet tweets content post_text "
    "rendered_content post message comment comment_text review review_text body sentence caption "
    "maandishi ujumbe texts comment_body comment_content review_content review_body tweet_body "
    "post_content message_text",
    "id": "id_str tweet_id_str tweet_id status_id post_id id text_id comment_id review_id cid "
    "message_id uri",
    "url": "tweet_url status_url tweet_link post_url permalink twitter_url url link",
    "author": "screen_name user_screen_name author_username user_username author_handle handle "
    "user_handle username author user unique_id owner_username author_display_name author_name "
    "comment_author commenter reviewer reviewer_name sender twitter_handle x_handle "
    "twitter_username twitter_user account_handle account_name posted_by tweeted_by mwandishi",
    "author_id": "user_id_str author_id user_id author_channel_id",
    "created_at": "tweet_created_at created_at tweet_date post_date datetime date timestamp "
    "posted_at date_created date_posted date_utc created published_at tarehe created_utc utc "
    "create_time created_time publish_date published published_date comment_date review_date "
    "comment_published_at comment_time time",
    "time": "time tweet_time",
    "parent_id": "in_reply_to_status_id_str in_reply_to_status_id in_reply_to_tweet_id "
    "in_reply_to_id reply_to_status_id parent_id parent_comment_id link_id video_id post_id",
    "location": "user_location author_location profile_location location",
    "place": "place_full_name geo_full_name place_name place",
    "place_country": "place_country_code geo_country_code country_code place_country country",
    "longitude": "longitude coordinates_longitude lng lon",
    "latitude": "latitude coordinates_latitude lat",
    "query": "query keyword keywords search_term search_query search",
    "like_count": "like_count public_metrics_like_count likes likes_count favorite_count "
    "favourite_count favorites nlikes digg_count",
    "retweet_count": "retweet_count public_metrics_retweet_count repost_count retweets reposts "
    "retweets_count nretweets",
    "reply_count": "reply_count public_metrics_reply_count replies_count nreplies total_replies "
    "total_reply total_reply_count replies",
    "quote_count": "quote_count public_metrics_quote_count quotes",
    "is_retweet": "is_retweet is_repost retweet",
    "referenced_id": "referenced_tweets_retweeted_id retweeted_status_id retweet_status_id "
    "retweet_id quoted_status_id referenced_tweets_quoted_id referenced_id",
    "split": "split official_split",
}
USUAL_HEADERS = {field: tuple(names.split()) for field, names in _USUAL.items()}
_SHAPES = [*SHAPES, *ANY_PLATFORM]
_SIGNS = [(shape, s.split()) for shape in _SHAPES for s in shape.signs.split("|") if s.strip()]
_OWN_TEXTS = ("selftext", "top_comment", "text_original", "text_display", "video_description")
KNOWN_HEADERS = (*(name for names in USUAL_HEADERS.values() for name in names), *_OWN_TEXTS)
TEXT_KEYS = frozenset(map(header_key, (*USUAL_HEADERS["text"], *_OWN_TEXTS)))

_X_WORDS = ("tweet", "screenname", "statusid", "idstr", "rawcontent", "repost")


def recognise(
    columns: Collection[str], given: Mapping[str, str | None] | None = None, path: Path | str = ""
) -> dict[str, str]:
    """Each field that the table has, with its header. `given` settles a field, or turns it off."""
    return {field: found[0] for field, found in fields_of(columns, None, given or {}, path).items()}


def fields_of(
    columns: Collection[str], shape: Shape | None, given: Mapping[str, str | None], path: Path | str
) -> dict[str, tuple[str, ...]]:
    """Each field's headers: the given one, else the shape's, else the most usual."""
    found: dict[str, tuple[str, ...]] = {
        field: (require_column(columns, name, path),) for field, name in given.items() if name
    }
    taken = {headers[0] for headers in found.values()}
    free = {header_key(column): column for column in reversed(list(columns)) if column not in taken}
    declared = shape.fields if shape else {}
    for field, names in declared.items():
        if "text" in given and field in ("title", "reply"):
            continue  # a named column is the whole text
        keys = [key for key in dict.fromkeys(map(header_key, names.split())) if key in free]
        if keys and field not in given:
            found[field] = tuple(free.pop(key) for key in keys)
    for field, usual in USUAL_HEADERS.items():
        unsettled = field not in given and field not in found and declared.get(field) != ""
        if unsettled and (header := first_column(free.values(), usual)):
            found[field] = (free.pop(header_key(header)),)
    return found


def shape_of(columns: Collection[str]) -> Shape | None:
    keys = set(map(header_key, columns))

    def has(sign: str) -> bool:
        return bool(matching(columns, sign)) if "*" in sign else header_key(sign) in keys

    signed = [shape for shape, signs in _SIGNS if all(map(has, signs))]
    with_text = (s for s in signed if {"text", "title"} & {*fields_of(columns, s, {}, "")})
    return next(with_text, signed[0] if signed else None)


def names_x(columns: Iterable[str]) -> bool:
    """Whether the headers show that the rows are posts from X."""
    return any(word in header_key(column) for column in columns for word in _X_WORDS)

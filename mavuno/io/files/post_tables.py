"""The headers that tables of posts usually have."""

from collections.abc import Collection, Mapping
from pathlib import Path

from mavuno.io.files.headers import first_column, header_key, require_column

# For each field, its usual headers from the most to the least certain.
_USUAL = {
    "text": "full_text raw_content tweet_text tweet_content text tweet tweets content post_text "
    "rendered_content post message comment comment_text review review_text body sentence caption "
    "maandishi ujumbe",
    "id": "id_str tweet_id_str tweet_id status_id post_id id text_id",
    "url": "tweet_url status_url tweet_link post_url permalink twitter_url url link",
    "author": "screen_name user_screen_name author_username user_username author_handle handle "
    "user_handle username author user",
    "author_id": "user_id_str author_id user_id",
    "created_at": "tweet_created_at created_at tweet_date post_date datetime date timestamp "
    "posted_at date_created date_posted date_utc created published_at tarehe time",
    "time": "time tweet_time",
    "location": "user_location author_location profile_location location",
    "place": "place_full_name geo_full_name place_name place",
    "place_country": "place_country_code geo_country_code country_code place_country country",
    "longitude": "longitude coordinates_longitude lng lon",
    "latitude": "latitude coordinates_latitude lat",
    "query": "query keyword keywords search_term search_query search",
    "like_count": "like_count public_metrics_like_count likes likes_count favorite_count "
    "favourite_count favorites nlikes",
    "retweet_count": "retweet_count public_metrics_retweet_count repost_count retweets reposts "
    "retweets_count nretweets",
    "reply_count": "reply_count public_metrics_reply_count replies replies_count nreplies",
    "quote_count": "quote_count public_metrics_quote_count quotes",
    "is_retweet": "is_retweet is_repost retweet",
    "referenced_id": "referenced_tweets_retweeted_id retweeted_status_id retweet_status_id "
    "retweet_id quoted_status_id referenced_tweets_quoted_id referenced_id",
    "split": "split official_split",
}
USUAL_HEADERS = {field: tuple(names.split()) for field, names in _USUAL.items()}
KNOWN_HEADERS = tuple(name for names in USUAL_HEADERS.values() for name in names)

_X_WORDS = ("tweet", "screenname", "statusid", "idstr", "rawcontent", "repost")


def recognise(
    columns: Collection[str], given: Mapping[str, str | None] | None = None, path: Path | str = ""
) -> dict[str, str]:
    """Each field that the table has, with its header. `given` settles a field, or turns it off."""
    given = given or {}
    found = {field: require_column(columns, name, path) for field, name in given.items() if name}
    for field, names in USUAL_HEADERS.items():
        free = [column for column in columns if column not in found.values()]
        if field not in given and (header := first_column(free, names)):
            found[field] = header
    return found


def names_x(columns: Collection[str]) -> bool:
    """Whether the headers show that the rows are posts from X."""
    return any(word in header_key(column) for column in columns for word in _X_WORDS)

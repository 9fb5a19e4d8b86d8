"""Every platform, with its shapes. The first shape whose signs a file has is the file's."""

from mavuno.io.platforms import facebook, sms, telegram, whatsapp
from mavuno.io.platforms.shapes import Platform, Shape

_PUBLIC = "The texts remain their writers', and {}'s terms of service apply to their use."
_CHAT = "These are private messages, which may be shared only with their writers' consent."
_DOTTED = r"@[\w.]*\w"


def _under(prefixes: str, keys: str) -> str:
    return " ".join(f"{prefix}.{key}" for prefix in prefixes.split() for key in keys.split())


_USER = "core.user_results.result"
_NAMES = _under(_USER, "core.screen_name legacy.screen_name")
_WHOLE = "note_tweet.note_tweet_results.result.text legacy.full_text"
_RETWEETED = "legacy.retweeted_status_result.result legacy.retweeted_status_result.result.tweet"
_CITED = f"{_RETWEETED} quoted_status_result.result quoted_status_result.result.tweet"

# These are decoded straight into structs, for speed: see x.py.
X_DUMP = Shape(
    "X dump",
    fields={"text": f"{_under('note_tweet note_post extended_tweet', 'text full_text')} rawContent "
            "full_text content text renderedContent"},
    inside={"tweet": "tweet", "includes": "data", "matching_rules": "data"},
)  # fmt: skip

_X = Platform(
    "x", "X", "posts",
    "X's terms allow post ids to be shared, and restrict the sharing of their text.",
    handle=r"@\w+", share="ids", also_called=("twitter",),
    telling_text=(r"^RT @\w|https?://t\.co/|pic\.twitter\.com/", 0.1),
    shapes=(
        X_DUMP,
        Shape("X posts from the web app", "rest_id legacy.full_text", {
            "id": "rest_id", "text": _WHOLE, "author": _NAMES, "author_id": "legacy.user_id_str",
            "created_at": "legacy.created_at", "parent_id": "legacy.in_reply_to_status_id_str",
            "location": _under(_USER, "location.location legacy.location"),
            "place": "legacy.place.full_name", "place_country": "legacy.place.country_code",
            "like_count": "legacy.favorite_count", "retweet_count": "legacy.retweet_count",
            "reply_count": "legacy.reply_count", "quote_count": "legacy.quote_count",
            "retweeted_text": _under(_RETWEETED, _WHOLE),
            "referenced_id": f"{_under(_CITED, 'rest_id')} legacy.quoted_status_id_str",
            "referenced_author": _under(_CITED, _NAMES),
            "referenced_author_id": _under(_CITED, "legacy.user_id_str"),
        }, inside={"source_platform": "data"}),
        Shape("X posts from Apify", "author.userName retweetCount", {
            "id": "id", "text": "fullText text", "author": "author.userName",
            "retweeted_text": _under("retweet retweeted_tweet", "fullText text"),
            "referenced_id": _under("retweet retweeted_tweet quote quoted_tweet", "id"),
            "referenced_author": _under("retweet retweeted_tweet quote", "author.userName"),
        }),
        Shape("X posts from twint", "conversation_id timezone tweet",
              {"created_at": "date", "zone": "timezone"},
              unnamed="id conversation_id created_at date time timezone user_id username name "
              "place tweet language mentions urls photos replies_count retweets_count likes_count "
              "hashtags cashtags link retweet quote_url video thumbnail near geo source user_rt_id "
              "user_rt retweet_id reply_to retweet_date translate trans_src trans_dest"),
    ),
)  # fmt: skip

YOUTUBE_API = Shape("YouTube comments from the API", "snippet.textOriginal | snippet.textDisplay", {
    "id": "id", "text": "snippet.textOriginal snippet.textDisplay",
    "author": "snippet.authorDisplayName", "author_id": "snippet.authorChannelId.value",
    "created_at": "snippet.publishedAt", "like_count": "snippet.likeCount",
    "parent_id": "snippet.parentId parent_id snippet.videoId",
}, inside={"snippet": "snippet.topLevelComment replies.comments"})  # fmt: skip

_YOUTUBE = Platform(
    "youtube", "YouTube", "comments", _PUBLIC.format("YouTube"),
    handle=r"@[\w.·-]*\w", ids=r"^(Ug|z[12])[\w.-]+$", telling_ids=r"^Ug[\w-]+AaABAg",
    telling_text=(r'<a href="https?://www\.youtube\.com/', 0),
    site=r"youtube\.com|youtu\.be", linked_id=r"(?:[?&]v=|youtu\.be/|shorts/)([\w-]{11})",
    shapes=(
        YOUTUBE_API,
        Shape("YouTube comments from youtube-comment-downloader", "cid text channel votes", {
            "id": "cid", "author_id": "channel", "created_at": "time_parsed", "time": "",
            "like_count": "votes",
        }),
        Shape("YouTube comments from yt-dlp",
              "id text parent author_id | id text parent author_is_uploader",
              {"parent_id": "parent_id parent"}),
        Shape("YouTube comments", "authorDisplayName publishedAt | textOriginal | textDisplay", {
            "text": "textOriginal textDisplay comment_text comment text",
            "author_id": "authorChannelId.value authorChannelId",
        }, linked="parent_id"),
    ),
)  # fmt: skip

_TIKTOK = Platform(
    "tiktok", "TikTok", "posts and comments", _PUBLIC.format("TikTok"),
    handle=_DOTTED, ids=r"^[0-9]{18,19}$", telling_ids=r"^(6[2-9]|7[0-9])[0-9]{17}$",
    site=r"tiktok\.com", linked_id=r"/(?:video|photo)/([0-9]{18,19})",
    shapes=(
        Shape("TikTok comments", "cid text diggCount | cid text aweme_id", {
            "id": "cid", "author": "uniqueId user.unique_id username", "author_id": "uid user.uid",
            "created_at": "createTime createTimeISO", "url": "videoWebUrl",
            "parent_id": "repliesToId reply_id aweme_id", "reply_count": "replyCommentTotal",
        }, linked="parent_id"),
        Shape("TikTok posts", "desc createTime | webVideoUrl text | description digg_count | "
              "video_description", {
            "id": "id aweme_id video_id", "text": "desc video_description description text",
            "author": "author.uniqueId authorMeta.name username author",
            "author_id": "author.id authorMeta.id authorId", "url": "webVideoUrl url",
            "created_at": "createTime createTimeISO created_at timestamp date", "parent_id": "",
            "like_count": "stats.diggCount diggCount like_count",
            "reply_count": "stats.commentCount commentCount",
        }, linked="id"),
    ),
)  # fmt: skip

_INSTAGRAM = Platform(
    "instagram", "Instagram", "posts and comments", _PUBLIC.format("Meta"),
    handle=_DOTTED, ids=r"^[0-9]{15,}(_[0-9]+)?$|^[A-Za-z][\w-]{10}$",
    site=r"instagram\.com", linked_id=r"/(?:p|reels?)/([\w-]+)",
    shapes=(
        Shape("Instagram posts from the web app", "pk code media_type | pk caption.text | "
              "shortcode edge_media_to_caption.edges", {
            "id": "pk id", "text": "caption.text caption", "parent_id": "",
            "author": "user.username owner.username", "author_id": "user.pk owner.id",
            "created_at": "taken_at taken_at_timestamp caption.created_at",
            "place": "location.name", "location": "", "reply_count": "comment_count",
        }),
        Shape("Instagram comments from Apify", "ownerUsername text", {
            "id": "id", "text": "text", "author_id": "owner.id", "url": "postUrl",
        }, linked="parent_id"),
        Shape("Instagram posts from Apify", "ownerUsername caption | shortCode caption", {
            "text": "caption", "author_id": "ownerId", "place": "locationName", "parent_id": "",
            "reply_count": "commentsCount",
        }, linked="id"),
    ),
)  # fmt: skip

_STORY = facebook.STORY
_FACEBOOK = Platform(
    "facebook", "Facebook", "posts and comments", _PUBLIC.format("Meta"),
    handle=_DOTTED, ids=r"^[0-9]{10,}(_[0-9]+)?$|^[A-Za-z0-9+/=]{24,}$",
    site=r"facebook\.com|fb\.com|fb\.watch",
    shapes=(
        Shape("Facebook posts from the web app", f"{_STORY}.*", {
            "id": f"{_STORY}.post_id post_id", "text": f"{_STORY}.message.text", "parent_id": "",
            "url": f"{_STORY}.wwwURL",
            "created_at": "comet_sections.timestamp.story.creation_time creation_time created_at",
        }, tidy=facebook.tidy),
        Shape("Facebook comments from Apify", "facebookUrl text profileName | "
              "facebookUrl text postTitle", {
            "id": "commentId id", "text": "text", "author": "profileName", "url": "commentUrl",
            "author_id": "profileId", "parent_id": "replyToCommentId parent_id facebookId",
        }),
        Shape("Facebook posts from Apify", "facebookUrl text", {
            "id": "postId legacyId id", "author": "user.name pageName", "parent_id": "",
            "created_at": "time timestamp date", "time": "", "reply_count": "comments",
        }),
    ),
)  # fmt: skip

_REDDIT_POST = {
    "id": "parsedId id post_id submission_id", "title": "title post_title subject",
    "text": "selftext body text post_text content", "url": "permalink url",
    "like_count": "score ups upVotes", "reply_count": "num_comments", "parent_id": "parent_id",
}  # fmt: skip
_REDDIT_COMMENT = {
    "id": "comment_id id", "text": "comment_body comment_text comment body text",
    "like_count": "comment_score score ups",
}  # fmt: skip
_REDDIT = Platform(
    "reddit", "Reddit", "posts and comments", _PUBLIC.format("Reddit"),
    handle=r"/?\bu/[\w-]+", ids=r"^(t[13]_)?[a-z0-9]{6,8}$", site=r"reddit\.com|redd\.it",
    linked_id=r"/comments/([a-z0-9]+)", nobody=("[deleted]", "None"),
    shapes=(
        Shape("Reddit comments", "subreddit comment_body | subreddit comment_text | "
              "subreddit comment | subreddit comment_id | selftext comment_body",
              _REDDIT_COMMENT, linked="parent_id"),
        Shape("Reddit posts", "selftext | communityName dataType", _REDDIT_POST, linked="id",
              inside={"kind": "data", "children": "children", "subreddit": "replies"}),
        Shape("Reddit comments", "subreddit parent_id body | link_id body", _REDDIT_COMMENT),
        Shape("Reddit posts", "subreddit", _REDDIT_POST, linked="id"),
    ),
)  # fmt: skip

_BLUESKY = Platform(
    "bluesky", "Bluesky", "posts", _PUBLIC.format("Bluesky"),
    handle=r"@[\w.-]*\w", ids="^at://", telling_ids="^at://did:", site=r"bsky\.(?:app|social)",
    also_called=("bsky",),
    shapes=(
        Shape("Bluesky posts", "uri record.text | uri cid text | uri indexedAt | uri author_did | "
              "uri text repostCount | uri text author_handle | did handle text", {
            "id": "uri", "text": "record.text text", "author_id": "author.did did",
            "author": "author.handle handle author",
            "created_at": "record.createdAt createdAt indexedAt",
            "parent_id": "record.reply.parent.uri reply_parent reply_to parent_uri",
        }, inside={"post": "post replies", "feed": "feed", "thread": "thread"}),
        Shape("Bluesky posts from Jetstream", "did commit.record.text", {
            "id": "commit.rkey", "text": "commit.record.text", "author_id": "did",
            "created_at": "commit.record.createdAt", "parent_id": "commit.record.reply.parent.uri",
        }),
    ),
)  # fmt: skip

_GOOGLE_PLAY = Platform(
    "google_play", "Google Play", "reviews", _PUBLIC.format("Google"),
    ids=r"^gp:|^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", telling_ids="^gp:AOqp",
    site=r"play\.google\.com", also_called=("play", "play_store", "google_play_store"),
    nobody=("A Google user", "Pengguna Google", "Mtumiaji wa Google"),
    shapes=(
        Shape("Google Play reviews", "thumbsUpCount | reviewCreatedVersion | review_id replied_at "
              "| reviewId content score at", {
            "created_at": "at review_date date", "like_count": "thumbsUpCount thumbsUp likes",
        }),
    ),
)  # fmt: skip

_APP_STORE = Platform(
    "app_store", "the App Store", "reviews", _PUBLIC.format("Apple"),
    ids="^[0-9]{9,}$", site=r"(?:apps|itunes)\.apple\.com", also_called=("apple_app_store",),
    shapes=(
        Shape("App Store reviews", "review isEdited | attributes.review attributes.rating", {
            "text": "review attributes.review", "author": "userName attributes.userName",
            "created_at": "date attributes.date",
        }),
        Shape("App Store reviews from the feed", "im:rating.label content.label", {
            "id": "id.label", "text": "content.label", "author": "author.name.label",
            "created_at": "updated.label",
        }, inside={"feed": "feed.entry"}),
    ),
)  # fmt: skip

_WHATSAPP = Platform(
    "whatsapp", "WhatsApp", "messages", _CHAT, handle=r"@\w+", private=True,
    shapes=(Shape("WhatsApp chat", opening=whatsapp.OPENING, read=whatsapp.read),),
)  # fmt: skip

_TELEGRAM = Platform(
    "telegram", "Telegram", "messages", _CHAT, handle=r"@\w+", private=True, site=r"t\.me",
    shapes=(
        Shape("Telegram chat", "type date text from_id | type date text text_entities", {
            "author": "from", "author_id": "from_id", "created_at": "date_unixtime date",
            "parent_id": "reply_to_message_id",
        }, inside={"chats": "chats.list left_chats.list"}, tidy=telegram.tidy),
    ),
)  # fmt: skip

_SMS = Platform(
    "sms", "SMS", "messages", _CHAT, private=True,
    shapes=(
        Shape("SMS backup", "address body date type", {"text": "body", "author": "sender address"},
              opening=sms.OPENING, read=sms.read),
    ),
)  # fmt: skip

PLATFORMS = {
    platform.name: platform
    for platform in (
        _X, _YOUTUBE, _TIKTOK, _INSTAGRAM, _FACEBOOK, _REDDIT, _BLUESKY, _GOOGLE_PLAY, _APP_STORE,
        _WHATSAPP, _TELEGRAM, _SMS,
    )
}  # fmt: skip

# Shapes that serve any platform, which the rows' links and ids then name.
ARGILLA = Shape("Argilla records", "fields.* responses.* | _server_id | *.responses | "
                "*-suggestion", {
    "text": "fields.text fields.tweet fields.content fields.review fields.message text",
    "author": "", "author_id": "",
})  # fmt: skip
DOCCANO = Shape("doccano export", "doc_id text labels | id data label | id text annotations meta | "
                "text entities relations | id text annotation_approver | "
                "id text label comments", {
    "id": "doc_id id", "text": "text data", "annotator": "username user", "author": "",
})  # fmt: skip
COMMENTS = Shape("Comments", "comment_id | review_id | id post_id comment | id video_id comment", {
    "id": "comment_id review_id id",
    "text": "comment_text comment_body comment review_text review text body content message",
}, linked="parent_id")  # fmt: skip
ANY_PLATFORM = (
    ARGILLA,
    DOCCANO,
    Shape("4CAT dataset", "id thread_id body", {
        "id": "id", "text": "body", "author": "author", "parent_id": "thread_id",
        "created_at": "unix_timestamp timestamp",
    }),
    Shape("Comments with replies", "top_comment reply", {"text": "top_comment", "reply": "reply"}),
    COMMENTS,
)  # fmt: skip

SHAPES = {shape: platform for platform in PLATFORMS.values() for shape in platform.shapes}

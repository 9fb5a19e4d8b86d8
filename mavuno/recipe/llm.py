"""An OpenAI-compatible endpoint, as labelling and few-shot models name it."""

from urllib.parse import urlsplit

from pydantic import Field, field_validator

from mavuno.settings import Settings


class Endpoint(Settings):
    """A model behind an OpenAI-compatible API."""

    model: str = Field(min_length=1)
    """The model, as the endpoint names it."""
    base_url: str
    """The API's address, such as http://localhost:11434/v1."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the environment variable that holds the key. Left out, no key is sent."""
    budget: int = Field(ge=0)
    """The most requests that this model may ever be sent for this dataset, over all runs."""
    shots: int = Field(default=0, ge=0, le=100)
    """How many labelled training rows the prompt shows as examples."""
    concurrency: int = Field(default=8, ge=1, le=256)
    """Requests in flight at once."""
    timeout: float = Field(default=120, gt=0)
    """Seconds to wait for one answer."""
    temperature: float = Field(default=0, ge=0, le=2)
    """The sampling temperature. It is left out for a model that refuses one."""
    top_p: float | None = Field(default=None, gt=0, le=1)
    """The share of probability that is sampled from."""
    max_tokens: int = Field(default=256, ge=1)
    """The longest answer. Reasoning models need thousands."""

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, given: str) -> str:
        parts = urlsplit(given)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give an address such as http://localhost:11434/v1")
        if parts.username or parts.query:
            raise ValueError("keep keys out of the address: name a variable in `api_key_env`")
        return given.rstrip("/").removesuffix("/chat/completions")

"""An OpenAI-compatible endpoint, as labelling and few-shot models name it."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, FiniteFloat, JsonValue, field_validator, model_validator

from mavuno.settings import Settings

NO_LIMIT = 10**12
_SET_BY_MAVUNO = ("model", "messages", "stream", "n")
_OWN_KEYS = ("temperature", "top_p", "max_tokens", "max_completion_tokens")


class Price(Settings):
    """What a million tokens cost, in any currency."""

    input: FiniteFloat = Field(ge=0)
    """Tokens that are sent."""
    output: FiniteFloat = Field(ge=0)
    """Tokens that the model writes, reasoning included."""


class Endpoint(Settings):
    """A model behind an OpenAI-compatible API."""

    model: str = Field(min_length=1)
    """The model, as the endpoint names it."""
    base_url: str
    """The API's address, such as http://localhost:11434/v1."""
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The name of the environment variable that holds the key. Left out, no key is sent."""
    budget: int = Field(default=NO_LIMIT, ge=0)
    """The most answers (one task on one row) that this model may ever be asked for on this
    dataset, over all runs. It limits requests too. Give this, `max_cost` or both."""
    max_cost: FiniteFloat | None = Field(default=None, ge=0)
    """The most money that it may ever cost, over all runs, in the currency of `price`."""
    price: Price | None = None
    """The provider's prices, for estimates and for `max_cost`."""
    rows_per_request: int = Field(default=1, ge=1, le=200)
    """The most rows that share one request, and so one copy of the prompt."""
    rationale: bool = False
    """Ask for a sentence of reasons with each answer. It is kept private."""
    parameters: dict[str, JsonValue] = {}
    """Further fields of each request, such as `reasoning_effort: low`. Changing them makes a new
    prompt, which is paid for anew."""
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
    """The longest reply about one row; a request for more gets more. Reasoning needs thousands."""

    @model_validator(mode="after")
    def _check_spending(self) -> Self:
        if "budget" not in self.model_fields_set and self.max_cost is None:
            raise ValueError("give a `budget` in answers, or a `max_cost` with its `price`")
        if self.max_cost is not None and self.price is None:
            raise ValueError("`max_cost` needs `price: {input: ..., output: ...}` a million tokens")
        for name in self.parameters:
            if name in _SET_BY_MAVUNO + _OWN_KEYS:
                hint = " Use the key beside `parameters`." if name in _OWN_KEYS else ""
                raise ValueError(f"`parameters` cannot set {name}.{hint}")
        return self

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, given: str) -> str:
        parts = urlsplit(given)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give an address such as http://localhost:11434/v1")
        if parts.username or parts.query:
            raise ValueError("keep keys out of the address: name a variable in `api_key_env`")
        return given.rstrip("/").removesuffix("/chat/completions")

"""One LLM's budget, in answers and in money, over all runs."""

import math
from dataclasses import dataclass
from operator import sub

from mavuno.io.llm.cache import Cache, LlmSpending
from mavuno.recipe.llm import Endpoint

BYTES_PER_TOKEN = 3.5  # for estimates: English takes about four, and Swahili about three


@dataclass(frozen=True)
class Account:
    """A request is charged at its worst before it is sent, and settled once its reply is read."""

    name: str
    endpoint: Endpoint
    cache: Cache

    @property
    def spent(self) -> LlmSpending:
        return self.cache.spent(self.name)

    @property
    def cost(self) -> float | None:
        """Tokens that were used before the recipe had a price count as input."""
        spent = self.spent
        return spent.cost + self.price_of(spent.unpriced_tokens, 0) if self.endpoint.price else None

    @property
    def answers_left(self) -> int:
        return max(0, self.endpoint.budget - self.spent.answers)

    def price_of(self, input_tokens: int, output_tokens: int) -> float:
        price = self.endpoint.price
        return (input_tokens * price.input + output_tokens * price.output) / 1e6 if price else 0.0

    def usage(self, input_tokens: int, output_tokens: int, answers: int = 1) -> LlmSpending:
        """What one request adds."""
        tokens = input_tokens + output_tokens
        unpriced, cost = (
            0 if self.endpoint.price else tokens,
            self.price_of(input_tokens, output_tokens),
        )
        return LlmSpending(answers, 1, tokens, input_tokens, output_tokens, unpriced, cost)

    def reserve(self, answers: int, input_bytes: int, max_tokens: int) -> LlmSpending | None:
        """The charge, or None if a budget has no room for it. No token is shorter than a byte."""
        charge = LlmSpending(answers, requests=1, cost=self.price_of(input_bytes, max_tokens))
        money = math.inf if self.endpoint.max_cost is None else self.endpoint.max_cost
        money -= self.price_of(self.spent.unpriced_tokens, 0)
        most = LlmSpending(self.endpoint.budget, cost=money)
        return charge if self.cache.charge(self.name, charge, most) else None

    def settle(self, charged: LlmSpending, true: LlmSpending) -> None:
        self.cache.charge(self.name, LlmSpending(*map(sub, true, charged)))

    def exhausted(self, input_bytes: int = 0) -> str | None:
        """Why not even one more answer to a prompt of this size can be bought, if that is so."""
        endpoint = self.endpoint
        if not self.answers_left:
            return f"Its budget of {endpoint.budget:,} answers is spent; raise `budget` to go on."
        worst = (self.cost or 0) + self.price_of(input_bytes, endpoint.max_tokens)
        if endpoint.max_cost is not None and worst > endpoint.max_cost:
            return f"Another request might pass its `max_cost` of {endpoint.max_cost:g}; raise it."
        return None

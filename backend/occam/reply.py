"""One reply in the making: at each step, the model's own token or OccamNet's number.

Only hidden states decide whether to compute and what: this code reads numbers, never operators.
"""

import re
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor

from ..models.store import LanguageModel
from ..text.numbers import Number
from .heads import Heads, viewed
from .network import REACH, Call, Weights, likeliest_calls
from .request import BLOCK, SURE_ENOUGH, Generation, OccamRequest, Step
from .transcript import VIEWS, Transcript

_EXTENDS_A_NUMBER = re.compile(r"(?:[.,]|[eE][+-]?)?\d| \d{3}")
_CANDIDATES = 200


class Reply:
    def __init__(
        self, model: LanguageModel, heads: Heads | None, request: OccamRequest, explain: bool = True
    ) -> None:
        """Without `explain`, the decoder runs only where the switch fires."""
        self.model, self.heads, self.request, self.explain = model, heads, request, explain
        self.transcript = Transcript(model, request.prompt, request.chat)
        self.prompt_tokens = len(self.transcript.ids)
        model.check_fits(self.prompt_tokens)
        self.room = min(request.max_tokens, model.context - self.prompt_tokens)
        self.result = Generation(request, (), model.network.device.type)
        self.done = False
        self._states: list[Tensor] = []
        self._held: list[int] = []
        """Tokens that spell only part of a character so far."""
        self._call_end: int | None = None
        given = () if request.plain else self.transcript.numbers()
        self._number_end = given[0].end if given else None
        """Of the latest number that was given or computed. The model may not add digits to it."""

    @property
    def unread(self) -> list[int]:
        return self.transcript.ids[len(self._states) :]

    @property
    def share_written(self) -> float:
        return min((len(self.transcript.ids) - self.prompt_tokens) / self.room, 1)

    def observe(self, states: Float[Tensor, "token layer width"], logits: Tensor) -> None:
        """Take in the model's states for some unread tokens, and step on once all are read."""
        self._states += states.unbind()
        if self.unread:
            return
        token = self._own_token(logits)
        step = self._consult(Step("", self.model.tokenizer.decode([token])))
        ended = (
            token in (self.model.start_id, self.model.tokenizer.eos_token_id) and not step.computed
        )
        if step.call and step.computed:
            step = replace(step, text=self._write_number(step.call.text, step.own_token))
        elif not ended:
            step = replace(step, text=self._write_token(token))
        if step.call or not ended:
            self.result = replace(self.result, steps=(*self.result.steps, step))
        self.done = ended or self.share_written == 1

    def _own_token(self, logits: Tensor) -> int:
        """The likeliest token that does not glue digits onto a given or computed number."""
        since = None if self._number_end is None else self.transcript.text[self._number_end :]
        if since is not None and not _EXTENDS_A_NUMBER.match(since):
            for token in logits.topk(min(_CANDIDATES, len(logits))).indices.tolist():
                if not _EXTENDS_A_NUMBER.match(since + self.model.tokenizer.decode([token])):
                    return token
        return int(logits.argmax())

    def _weights(self, heads: Heads, numbers: tuple[Number, ...]) -> Weights:
        views = self.transcript.views(numbers, len(self._states) - 1)
        standard = heads.standardise(viewed(self._states, views)).unflatten(0, (-1, VIEWS))
        found = heads.decoder(standard[:1], standard[1:], torch.arange(REACH)[None] < len(numbers))
        return Weights(*(log[0].exp().numpy() for log in found))

    def _consult(self, step: Step) -> Step:
        if self.heads is None:
            return step
        request = self.request
        forced = self.request.forced.get(len(self.result.steps))
        switch = self.heads.switch(self.heads.standardise(self._states[-1][None])).sigmoid().item()
        # The switch rests until something stands between the last result and the next.
        rested = self._call_end is None or bool(self.transcript.text[self._call_end :].strip(" .,"))
        wanted = rested and switch >= request.threshold if forced is None else forced != BLOCK
        fires = wanted and not request.plain
        if not fires and not self.explain:
            return replace(step, switch=switch)
        numbers = self.transcript.numbers()
        weights = self._weights(self.heads, numbers)
        call = None
        if fires:
            call = _chosen(likeliest_calls(weights, numbers, request.layers), numbers, forced)
        return replace(step, switch=switch, weights=weights, numbers=numbers, call=call)

    def _write_number(self, number: str, own_token: str) -> str:
        """Set it off from the text before it, where the model would or a word or a sentence ends."""
        last = self.transcript.text[-1]
        ended = last.isalnum() or last in ".,:?!"
        spaced = not last.isspace() and (own_token[:1].isspace() or ended)
        text = f" {number}" if spaced else number
        self.transcript.add_text(text)
        self._held = []
        self._call_end = self._number_end = len(self.transcript.text)
        return text

    def _write_token(self, token: int) -> str:
        # Decoded after the token before it, since some tokenizers drop a text's first space.
        before = self.transcript.ids[-len(self._held) - 1 :][:1]
        self._held.append(token)
        whole, old = (
            self.model.tokenizer.decode(ids, clean_up_tokenization_spaces=False)
            for ids in (before + self._held, before)
        )
        unfinished = whole.endswith("\ufffd") and len(self._held) < 4
        text = "" if unfinished else whole[len(old) :]
        self._held = self._held if unfinished else []
        self.transcript.add_tokens([token], text)
        return text


def _chosen(calls: list[Call], numbers: tuple[Number, ...], forced: int | None) -> Call:
    if forced:
        return calls[min(forced, len(calls)) - 1]
    best = calls[0]
    if not numbers:
        return replace(best, value=None, text="the text has no number to work on")
    if best.probability < SURE_ENOUGH:
        return replace(
            best, value=None, text=f"OccamNet gives it only {best.probability:.0%}, and abstains"
        )
    return best

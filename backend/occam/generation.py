"""Greedy generation in which the switch can hand a step to OccamNet.

Only hidden states decide whether to compute and what: this code reads numbers, never operators.
"""

import re
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor

from ..runtime.cache import cache_key, results
from ..runtime.catalogue import model_spec
from ..runtime.models import LanguageModel, language_models
from ..runtime.numbers import read_numbers
from ..runtime.work import Progress, Work
from .heads import Heads, load_heads
from .network import INPUTS, likeliest_calls
from .prompting import prompt_ids
from .request import THRESHOLD, Generation, OccamRequest, Step, heads_folder

_EXTENDS_A_NUMBER = re.compile(r"(?:[.,]|[eE][+-]?)?\d| \d{3}")
_PREFILL_CHUNK = 256


class _Writer:
    """The model, with its key-value cache and the reply so far."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.cache = model, None
        self.reply_ids: list[int] = []
        self.reply = ""

    @torch.inference_mode()
    def read(self, ids: list[int]) -> tuple[Tensor, Float[Tensor, "1 layer width"]]:
        """The next token's logits, and the last token's hidden states."""
        output = self.model.network(
            torch.tensor([ids], device=self.model.network.device),
            past_key_values=self.cache,
            use_cache=True,
            output_hidden_states=True,
            logits_to_keep=1,
        )
        self.cache = output.past_key_values
        states = torch.stack([layer[:, -1] for layer in output.hidden_states], dim=1)
        return output.logits[0, -1], states.cpu()

    def choose(self, logits: Tensor, since_call: str | None) -> int:
        """The likeliest token that does not glue digits onto a computed number."""
        if since_call is not None and not _EXTENDS_A_NUMBER.match(since_call):
            for token in logits.topk(min(200, len(logits))).indices.tolist():
                if not _EXTENDS_A_NUMBER.match(since_call + self.model.tokenizer.decode([token])):
                    return token
        return int(logits.argmax())

    def write(self, ids: list[int]) -> str:
        """The text that `ids` add. Part of a character waits for the token that ends it."""
        self.reply_ids += ids
        text = self.model.tokenizer.decode(self.reply_ids, clean_up_tokenization_spaces=False)
        added = text.rstrip("\ufffd")[len(self.reply) :]
        self.reply += added
        return added


def _consult(heads: Heads | None, states: Tensor, text: str, own_token: str) -> Step:
    numbers = tuple(read_numbers(text)[-INPUTS:])
    if heads is None:
        return Step("", own_token, None, (), numbers, None)
    standard = heads.standardise(states)
    weights = tuple(heads.log_weights(standard)[0].exp().tolist())
    return Step("", own_token, heads.switch(standard).sigmoid().item(), weights, numbers, None)


def _spaced(value: str, text: str, own_token: str) -> str:
    """Set a number off from the text before it, where the model would or a word ends."""
    glued = not text[-1].isspace() and (own_token[:1].isspace() or text[-1].isalnum())
    return " " + value if glued else value


def _stop_ids(model: LanguageModel) -> set[int]:
    return {model.start_id, model.tokenizer.eos_token_id}


def generate_with(
    model: LanguageModel, heads: Heads | None, request: OccamRequest
) -> Work[Generation]:
    ids = prompt_ids(model, request.prompt, request.chat)
    model.check_fits(len(ids))
    room = min(request.max_tokens, model.context - len(ids))
    writer = _Writer(model)
    while len(ids) > _PREFILL_CHUNK:
        yield Progress("Reading the prompt")
        writer.read(ids[:_PREFILL_CHUNK])
        ids = ids[_PREFILL_CHUNK:]

    result = Generation(request, (), model.network.device.type)
    since_call: str | None = None
    while len(writer.reply_ids) < room:
        logits, states = writer.read(ids)
        ids = [writer.choose(logits, since_call)]
        text = request.prompt + "\n" * request.chat + writer.reply
        step = _consult(heads, states, text, model.tokenizer.decode(ids))
        # The switch rests until something stands between the last result and the next.
        ready = not request.plain and (since_call is None or since_call.strip(" .,"))
        if ready and (step.switch or 0) >= THRESHOLD:
            step = replace(step, call=likeliest_calls(step.weights, step.numbers, 1)[0])
        if step.call and step.computed:
            ids = model.tokenize(_spaced(step.call.text, text, step.own_token)).input_ids
        elif ids[0] in _stop_ids(model):
            return replace(result, steps=(*result.steps, step)) if step.call else result
        step = replace(step, text=writer.write(ids))
        since_call = "" if step.computed else None if since_call is None else since_call + step.text
        result = replace(result, steps=(*result.steps, step))
        yield Progress("Writing", min(len(writer.reply_ids) / room, 1), result)
    return result


def cached_generation(request: OccamRequest) -> Work[Generation]:
    spec = model_spec(request.model)
    heads = None if request.plain and not heads_folder(spec).exists() else load_heads(spec)
    trained = [float(weight.sum()) for weight in heads.parameters()] if heads else None

    def cached(model: LanguageModel) -> Work[Generation]:
        key = cache_key(model.identity, trained, request)
        result = results().get(Generation, key)
        if result is None:
            result = yield from generate_with(model, heads, request)
            results().put(key, result)
        return result

    return (yield from language_models.run(request.model, cached))

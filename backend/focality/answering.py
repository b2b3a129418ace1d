"""Asking the model for its answer, choosing the target, and reading it through the lens."""

import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import torch

from ..models.language import LanguageModel
from ..runtime.cache import cache_key, results
from ..runtime.errors import InputError
from ..runtime.work import Progress, Work
from ..studies.scoring import stated_answer
from ..text.primitives import written
from .expected import expected_answer
from .lens import AnswerValue, Lens
from .masking import token_text
from .readout import Readout, Reply, Source, Target
from .roles import UNSPACED
from .states import Hooks, hooked, plain_states
from .variables import Token

_REPLY_TOKENS = 12
_WORKING_TOKENS = 24
"""The limit for a reply that is in the middle of a calculation."""
_CHAT_TOKENS = 64
_MID_CALCULATION = re.compile(r"\d\)* ?[-+*/×÷=][-+*/×÷=\d ().]*(?<!\.)$")


def greedy_reply(
    model: LanguageModel, ids: list[int], chat: bool = False, hooks: Hooks | None = None
) -> Work[Reply]:
    """The greedy continuation, up to the end of its first line, or in a chat of its turn."""
    reply_ids: list[int] = []
    cache, text, network = None, "", model.network
    for count in range(min(_CHAT_TOKENS if chat else _WORKING_TOKENS, model.context - len(ids))):
        if not chat and count >= _REPLY_TOKENS and not _MID_CALCULATION.search(text):
            break
        yield Progress("Asking for the model's answer")
        fed = torch.tensor([reply_ids[-1:] or ids], device=network.device)
        positions = torch.arange(len(ids) + count, device=network.device)[-fed.shape[1] :]
        with torch.inference_mode(), hooked(hooks, positions):
            output = network(fed, past_key_values=cache, use_cache=True, logits_to_keep=1)
        cache = output.past_key_values
        reply_ids.append(int(output.logits[0, -1].argmax()))
        text = model.tokenizer.decode(reply_ids, skip_special_tokens=True).lstrip()
        if reply_ids[-1] in model.end_ids or ("\n" in text and not chat):
            return Reply((text if chat else text.partition("\n")[0]).strip())
    return Reply(text.strip(), cut_off=True)


def cached_reply(model: LanguageModel, ids: list[int], chat: bool) -> Work[Reply]:
    key = cache_key("reply", model.identity, ids, chat)
    return results().get_or_run(Reply, key, lambda: greedy_reply(model, ids, chat))


def _answer_tokens(model: LanguageModel, prompt: str, answer: str, chat: bool) -> tuple[Token, ...]:
    """The answer follows a space, unless the prompt ends on one or is written without them."""
    tight = chat or re.search(rf"(?:\s|\S=|[：？]|{UNSPACED.pattern})\Z", prompt)
    ids = model.tokenize(answer if tight else f" {answer}", continues=True).input_ids
    return tuple(Token(token, token_text(model, token), None) for token in ids)


def _in_digits(value: Fraction) -> str:
    return written(value).replace("−", "-")


def target_for(
    model: LanguageModel, ids: list[int], prompt: str, typed: str, chat: bool, pick: int = 0
) -> Work[Target]:
    """The `typed` target, else the right answer, else the model's own. `pick` chooses its token."""
    source: Source
    if typed:
        source, text = "typed", typed
    elif (expected := expected_answer(prompt)) is not None:
        source, text = "right", _in_digits(expected)
    else:
        reply = yield from cached_reply(model, ids, chat)
        stated = stated_answer(reply.text, last=chat and not reply.cut_off)
        first_word = "".join(reply.text.split()[:1])
        source, text = "model", first_word if stated is None else _in_digits(stated)
    silence = Token(ending := min(model.end_ids), token_text(model, ending), None)
    whole = Target(
        text, source, _answer_tokens(model, prompt, text, chat) if text else (silence,), 0
    )
    if not 0 <= pick < len(whole.choices):
        raise InputError(
            f"The target {text[:40]!r} has no token {pick}: it has {len(whole.choices)}, counted from 0."
        )
    return Target(text, source, whole.tokens, len(whole.tokens) - len(whole.choices) + pick)


def read_out(
    model: LanguageModel,
    tokens: Sequence[Token],
    reply: Reply,
    target: Target,
    hooks: Hooks | None = None,
) -> Readout:
    """Apply the lens at every layer. It is left out unless it gives the model's own final logits."""
    ids, outputs = [token.id for token in (*tokens, *target.prefix)], []
    model.check_fits(len(ids))
    with model.network.register_forward_hook(lambda _, __, output: outputs.append(output.logits)):
        states = plain_states(model.network, [ids], hooks=hooks)[0, :, 0]
    own, logits = outputs[0][0, -1].cpu().double(), Lens(model.network)(states).cpu()
    log_probability = float(own.log_softmax(-1)[target.token.id])
    if logits.shape[1] != len(own) or (logits[-1] - own).norm() > 1e-3 * own.norm():
        return Readout(reply, target, log_probability, (), np.empty(0), np.empty(0))
    return Readout(
        reply,
        target,
        log_probability,
        tuple(token_text(model, top) for top in logits.argmax(-1).tolist()),
        logits.softmax(-1)[:, target.token.id].numpy(),
        AnswerValue(model, target.token.id)(states).sigmoid().cpu().numpy(),
    )

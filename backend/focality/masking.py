"""Mapping variables to tokens by their offsets, and masking the absent ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..models.store import LanguageModel
from ..runtime.errors import InputError
from .request import Token
from .variables import Prompt


def _spans(model: LanguageModel, text: str, cuts: Sequence[int]) -> list[tuple[int, int, int]]:
    """(id, start, end) of each token, when none may cross a cut."""
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        part = model.tokenize(text[start:end], continues=start > 0)
        for token, (first, last) in zip(part.input_ids, part.offset_mapping, strict=True):
            spans.append((token, start + first, start + last))
    return spans


def _overlapped_variables(prompt: Prompt, start: int, end: int) -> list[int]:
    return [i for i, word in enumerate(prompt.variables) if word.start < end and start < word.end]


def prompt_tokens(model: LanguageModel, prompt: Prompt) -> tuple[Token, ...]:
    """The start token, then the prompt as the model's tokenizer reads it.

    A token that spans two variables, as `*-` in `3*-2`, is split between them. So is a last token
    that reaches into a variable, because the last token is fixed.
    """
    spans = _spans(model, prompt.text, [])
    cuts = {
        prompt.variables[i].start
        for _, *span in spans
        for i in _overlapped_variables(prompt, *span)[1:]
    }
    if _overlapped_variables(prompt, *spans[-1][1:]):
        cuts.add(prompt.variables[-1].end)
    decode = model.tokenizer.decode
    tokens = [Token(model.start_id, decode([model.start_id]), None)]
    for token, start, end in _spans(model, prompt.text, sorted(cuts)):
        tokens.append(
            Token(
                token, decode([token]), next(iter(_overlapped_variables(prompt, start, end)), None)
            )
        )
    model.check_fits(len(tokens))
    return tuple(tokens)


def mask_token(model: LanguageModel, chosen: str) -> Token:
    tokenizer = model.tokenizer
    usual = (tokenizer.unk_token_id, tokenizer.pad_token_id, model.start_id)
    ids = (
        tokenizer.encode(chosen, add_special_tokens=False)
        if chosen
        else [next(i for i in usual if i is not None)]
    )
    if len(ids) != 1:
        raise InputError(
            f"The mask {chosen[:40]!r} is {len(ids)} tokens for {model.spec.label}. Choose a single token."
        )
    return Token(ids[0], tokenizer.decode(ids), None)


@dataclass(frozen=True)
class Game:
    """The 2^n masked prompts. Bit i of a subset says that variable i is present."""

    tokens: tuple[Token, ...]
    mask_id: int
    variables: int

    @property
    def whole(self) -> int:
        return 2**self.variables - 1

    def masked(self, subset: int) -> list[int]:
        return [
            token.id if token.variable is None or subset >> token.variable & 1 else self.mask_id
            for token in self.tokens
        ]

    @property
    def tree_nodes(self) -> int:
        """Distinct prefixes: each position has one for each subset of the variables so far."""
        nodes = begun = 0
        for token in self.tokens:
            begun = begun if token.variable is None else token.variable + 1
            nodes += 2**begun
        return nodes


def game_for(model: LanguageModel, prompt: Prompt, mask: str = "") -> Game:
    return Game(prompt_tokens(model, prompt), mask_token(model, mask).id, len(prompt.variables))

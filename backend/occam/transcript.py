"""A prompt and its reply as the model reads them. Training and generation must agree on this."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from ..models.store import LanguageModel
from ..runtime.errors import InputError
from ..text.numbers import Number, read_numbers
from .network import REACH

_PLACEHOLDER = "\ue000"
_SENTENCE_END = re.compile(r"[.?!](?=\s)|\n")
_QUESTION_TOKENS, _PASSAGE_TOKENS = 10, 64

View = tuple[int, ...]
"""Token positions whose hidden states are averaged."""
VIEWS = 3
"""How many views the decoder takes of a step, and of each number."""


def _frame(model: LanguageModel, chat: bool) -> tuple[list[int], list[int]]:
    """The tokens before the prompt, and those between it and the reply."""
    if not chat:
        return [model.start_id], []
    if not model.tokenizer.chat_template:
        raise InputError(f"{model.spec.label} has no chat template. Turn chat off.")
    framed = model.tokenizer.apply_chat_template(
        [{"role": "user", "content": _PLACEHOLDER}], tokenize=False, add_generation_prompt=True
    )
    before, after = framed.split(_PLACEHOLDER)
    encode = model.tokenizer.encode
    return encode(before, add_special_tokens=False), encode(after, add_special_tokens=False)


class Transcript:
    def __init__(self, model: LanguageModel, prompt: str, chat: bool) -> None:
        self.model = model
        self.text = ""
        """The prompt and the reply, without the chat template."""
        self.ids: list[int] = []
        self._ends: list[int] = []
        before, after = _frame(model, chat)
        self.add_tokens(before, "")
        self.add_text(prompt)
        self.add_tokens(after, "\n" * chat)

    def add_tokens(self, ids: list[int], text: str) -> None:
        self.text += text
        self.ids += ids
        self._ends += [len(self.text)] * len(ids)

    def add_text(self, text: str) -> None:
        tokens = self.model.tokenize(text)
        self.ids += tokens.input_ids
        self._ends += [len(self.text) + end for _, end in tokens.offset_mapping]
        self.text += text

    def numbers(self) -> tuple[Number, ...]:
        """The numbers in reach, latest first."""
        usable = [number for number in read_numbers(self.text) if number.value is not None]
        return tuple(usable[::-1][:REACH])

    def views(self, numbers: Sequence[Number], last: int) -> list[View]:
        """What the decoder reads at position `last`.

        For the step: its token, the latest words, and the whole passage. Then for each number: its
        first token, which knows what led to it, the token after it, and the words of its sentence.
        """
        ends = self._ends
        words = [
            position
            for position in range(max(last - 4 * _PASSAGE_TOKENS, 1), last + 1)
            if self.text[ends[position - 1] : ends[position]].strip(" 0123456789")
        ]
        views = [[last], words[-_QUESTION_TOKENS:], words[-_PASSAGE_TOKENS:]]
        stops = [0, *(stop.end() for stop in _SENTENCE_END.finditer(self.text)), len(self.text) + 1]
        for number in numbers:
            first, after = (min(bisect_right(ends, at), last) for at in (number.start, number.end))
            sentence = bisect_right(stops, number.start)
            around = [p for p in words if stops[sentence - 1] < ends[p] <= stops[sentence]]
            views += [[first], [after], around]
        return [tuple(view) or (last,) for view in views]

"""A prompt and its reply as the model reads them. Training and generation must agree on this."""

from bisect import bisect_right

from ..runtime.errors import InputError
from ..runtime.models import LanguageModel
from ..runtime.numbers import Number, read_numbers
from .network import REACH

_PLACEHOLDER = "\ue000"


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

    def anchors(self, number: Number, last: int) -> tuple[int, int]:
        """A number's first token, which knows what led to it, and the token after it."""
        first, after = (bisect_right(self._ends, offset) for offset in (number.start, number.end))
        return min(first, last), min(after, last)

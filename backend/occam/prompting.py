"""How a prompt reaches the model. Training and generation must agree on this."""

from ..runtime.errors import InputError
from ..runtime.models import LanguageModel

_PLACEHOLDER = "\ue000"


def frame(model: LanguageModel, chat: bool) -> tuple[list[int], list[int]]:
    """The tokens before the prompt, and those between it and the reply."""
    if not chat:
        return [model.start_id], []
    if not model.tokenizer.chat_template:
        raise InputError(f"{model.spec.label} has no chat template. Turn chat off.")
    framed = model.tokenizer.apply_chat_template(
        [{"role": "user", "content": _PLACEHOLDER}], tokenize=False, add_generation_prompt=True
    )
    before, after = (
        model.tokenizer(part, add_special_tokens=False).input_ids
        for part in framed.split(_PLACEHOLDER)
    )
    return before, after


def prompt_ids(model: LanguageModel, prompt: str, chat: bool) -> list[int]:
    before, after = frame(model, chat)
    return before + model.tokenize(prompt).input_ids + after

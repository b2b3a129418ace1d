"""A reply as HTML, coloured by the switch and marked by the independent check."""

from collections.abc import Sequence
from html import escape

from ..sharing.palette import FOCUS, MEASURE
from ..sharing.plots import chip, chips, pickable
from ..text.checking import equations
from ..text.expression import shown
from ..text.primitives import written
from ..text.prompts import shortened
from .network import Call
from .request import Generation, Step

_CONTEXT = 240


def _marks(generation: Generation) -> dict[int, str]:
    """By the offset at which an equation ends: a tick, or a cross with the true value."""
    marks, text = {}, generation.lead + generation.reply
    for equation in equations(text):
        if equation.complete and equation.stated.end > len(generation.lead):
            truth = "undefined" if equation.value is None else shortened(written(equation.value))
            kind, label = ("right", "✓") if equation.right else ("wrong", f"✗ {truth}")
            title = escape(f"{shortened(shown(equation.expression), 80)} is {truth}")
            marks[equation.stated.end] = f'<mark class="{kind}" title="{title}">{label}</mark>'
    return marks


def reply_html(
    generation: Generation, label: str, selected: int | None = None, finished: bool = True
) -> str:
    """With `selected`, each step can be clicked. A plain reply has no colour."""
    parts = [
        f"<small>{label}</small>",
        chip(generation.lead, FOCUS, 0, "The prompt", 'class="given"'),
    ]
    marks, end = _marks(generation) if finished else {}, len(generation.lead)
    for index, step in enumerate(generation.steps):
        kind = "computed" if step.computed else "undefined" if step.call else "token"
        attributes = f'class="{kind}"'
        if selected is not None:
            attributes += " " + pickable(index, index == selected)
        switch = step.switch or 0
        strength = 1 if step.call else 0 if generation.request.plain else switch
        text = step.text or ("·" if step.call else "")
        parts.append(chip(text, FOCUS, strength, f"Switch {switch:.1%}", attributes))
        end += len(step.text)
        parts += [marks.pop(offset) for offset in list(marks) if offset <= end]
    if finished and not generation.steps:
        parts.append("<small>The model wrote nothing.</small>")
    return chips(parts, "reply")


def reach_html(generation: Generation, index: int) -> str:
    """The text before a step, with the numbers in reach highlighted."""
    text = generation.lead + "".join(step.text for step in generation.steps[:index])
    numbers = generation.steps[index].numbers[::-1]
    done = max(min([len(text) - _CONTEXT, *(number.start for number in numbers)]), 0)
    parts = ["<small>The numbers in reach at this step</small>", "…" if done else ""]
    for number in numbers:
        parts += [
            escape(text[done : number.start]),
            chip(number.text, MEASURE, 0.6, number.note or "In reach"),
        ]
        done = number.end
    return chips([*parts, escape(text[done:]), "▌"], "reach")


def step_reading(step: Step) -> str:
    switch = f"The switch stood at {step.switch or 0:.1%}"
    own = "a space" if step.own_token == " " else repr(step.own_token)
    if step.call is None:
        return f"{switch} and did not fire, so the model wrote its own token, {own}."
    expression = shortened(step.call.expression, 60)
    if step.computed:
        return (
            f"{switch}, and OccamNet wrote {expression} = {shortened(step.call.text, 40)}. "
            f"The model would have written {own}."
        )
    return f"{switch}, but {expression} gave no value: {step.call.text}. What follows is the model's own guess."


def step_rows(generation: Generation) -> list[dict[str, object]]:
    return [
        {
            "step": index,
            "text": step.text,
            "switch": step.switch,
            "call": step.call and step.call.expression,
        }
        for index, step in enumerate(generation.steps)
    ]


def call_rows(calls: Sequence[Call]) -> list[dict[str, object]]:
    return [
        {"function": c.expression, "value": c.text, "probability": c.probability} for c in calls
    ]

"""Results as a person reads them in a terminal."""

import numpy as np

from ..focality import Analysis
from ..focality.interactions import TYPES
from ..maze import Solution
from ..maze.exchange import as_ascii, edge_name
from ..maze.tokens import cell_token
from ..occam import Generation
from ..text.numbers import Reading, json_number


def focality(analysis: Analysis) -> str:
    prompt = analysis.prompt
    lines = [
        f"Prompt     {prompt.text!r}" + (f" (with the cue {prompt.cue!r})" if prompt.cue else ""),
        "Variables  " + ", ".join(f"{word.text} ({word.role})" for word in prompt.variables),
        f"Mask       {analysis.mask.text}",
        f"Answer     {analysis.measurement.answer}",
        "",
        "layer" + "".join(f"{name:>18}" for name in TYPES) + "   strongest order",
    ]
    for layer, (types, orders) in enumerate(zip(analysis.by_type, analysis.by_order, strict=True)):
        cells = "".join(
            f"{'-' if np.isnan(value) else format(value, '.3f'):>18}" for value in types
        )
        lines.append(f"{layer:>5}{cells}{'-' if np.isnan(orders[0]) else orders.argmax() + 1:>18}")
    return "\n".join(lines)


def occam(generation: Generation) -> str:
    calls = (
        f"  {step.call.expression} {'=' if step.computed else 'has no value:'} {step.call.text}"
        f"  (switch {step.switch or 0:.1%}, function {step.call.probability:.1%})"
        for step in generation.steps
        if step.call
    )
    return f"{generation.reply}\n\nOccamNet calls:\n" + ("\n".join(calls) or "  none")


def numbers(reading: Reading) -> str:
    lines = (f"{n.text}\t{json_number(n.value)}\t{n.note or ''}".rstrip() for n in reading.numbers)
    return "\n".join(lines) or "No numbers."


def maze(solution: Solution) -> str:
    edited, path = solution.request.edited, solution.after.path
    lines = [as_ascii(edited, () if edited.illegal_steps(path) else path), ""]
    for edit in solution.edits:
        latents = ", ".join(str(change.latent) for change in edit.latents) or "none"
        lines.append(
            f"{'Added' if edit.added else 'Removed'} {edge_name(edit.edge)}; latents changed: {latents}"
        )
    lines.append("Model's path   " + " ".join(map(cell_token, path)))
    lines.append(
        "Shortest path  " + (" ".join(map(cell_token, edited.shortest_path() or ())) or "none")
    )
    faults = solution.after.faults(edited)
    return "\n".join(
        [*lines, "Wrong. " + " ".join(faults) if faults else "Right: a shortest path."]
    )

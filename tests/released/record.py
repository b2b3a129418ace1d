"""Writes `names.json` and `samples/`. It imports the released layout, so run it in that checkout."""

import ast
import contextlib
import importlib
import inspect
import io
import json
import os
import re
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from surface import flags, members, parameters


def defined(path):
    for node in ast.parse(path.read_text("utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                yield from (name.id for name in ast.walk(target) if isinstance(name, ast.Name))


def signature(value):
    own = str(getattr(value, "__module__", "")).startswith(("backend", "pages"))
    if own and callable(value) and not isinstance(value, type(list[int])):
        with contextlib.suppress(ValueError):
            return " ".join(parameters(value))
    return None


def names():
    for path in sorted([*Path("backend").rglob("*.py"), *Path("pages/parts").rglob("*.py")]):
        if path.stem == "__main__":
            continue
        name = ".".join(path.with_suffix("").parts).removesuffix(".__init__")
        module, found = importlib.import_module(name), {}
        for public in dict.fromkeys([*defined(path), *getattr(module, "__all__", ())]):
            value = getattr(module, public)
            if public.startswith("_") or type(value).__name__ in ("TypeVar", "ParamSpec"):
                continue
            routine = inspect.isclass(value) or inspect.isroutine(inspect.unwrap(value))
            found[public] = signature(value) if routine else None
            if inspect.isclass(value) and value.__module__ == name:
                for member in members(value):
                    held = getattr(value, member, None)
                    found[f"{public}.{member}"] = (
                        signature(held) if inspect.isroutine(held) else None
                    )
        yield name, found


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def heads_sample(out):
    """Narrow, untrained heads for the default model, and what they make of one prompt."""
    import torch
    from backend.runtime.models import language_models

    from backend.occam import OccamRequest
    from backend.occam.generation import generate_batch
    from backend.occam.heads import Heads, HeadsConfig
    from backend.occam.reply import Reply
    from backend.runtime.work import at_once, finish

    request = OccamRequest(
        "Ann has 611 pens. She sells 38, leaving", max_tokens=1, overrides=("0:1",)
    )
    model = finish(language_models.run(request.model, at_once))
    torch.manual_seed(0)
    heads = Heads(HeadsConfig(model.spec.name, model.spec.revision, 576, 4)).eval()
    heads.scale *= 10
    heads.save(out / "heads")
    (generation,) = finish(generate_batch(model, [Reply(model, heads, request)]))
    write_json(out / "heads-reply.json", {"prompt": request.prompt} | generation.to_json())


def samples(out, scratch):
    import torch
    from backend.runtime.links import to_link

    from backend import focality, maze, occam
    from backend.cli.main import main
    from backend.focality.study.findings import load_lora
    from backend.maze import drawing
    from backend.maze.request import seeded_maze
    from backend.maze.study.scores import load_study as maze_study
    from backend.maze.training.loop import Recipe
    from backend.maze.training.network import Shape
    from backend.maze.training.run import SaeRecipe, train_maze
    from backend.occam.study.scores import load_study as occam_study
    from backend.runtime import exports
    from backend.runtime.cache import ResultCache
    from backend.runtime.records import write_record
    from backend.runtime.work import finish
    from backend.snippets import python_for
    from pages.parts import selections

    sums = focality.FocalityRequest("2+3=", metric="mse", sign="positive", roles=("1:operator",))
    reply = occam.OccamRequest(
        "611 - 38 =", max_tokens=3, threshold=0.4, layers=2, overrides=("0:1",)
    )
    edit = maze.MazeRequest(seeded_maze(1, 3, 0), "stan", strength=1.5).toggling(((0, 0), (1, 0)))
    links = {
        "focality": to_link(sums, selections.FocalitySelection(tab="Heads", layer=3, pinned=sums)),
        "occam": to_link(reply, selections.OccamSelection(tab="Study", step=1, present=True)),
        "maze": to_link(edit, selections.MazeSelection(tab="Circuit", ablated=1, latent=7)),
    }
    write_json(out / "links.json", links)

    analysis = finish(focality.analyse(sums))
    generation, solution = finish(occam.generate(reply)), finish(maze.solve(edit))
    cache = ResultCache(out / "cache", 0, 1e9)
    for result in (analysis.measurement, generation, solution):
        cache.put(type(result).__name__, result)
    for result in (analysis, generation, solution):
        write_record(result, out / f"{type(result).__name__.lower()}.json")

    (scratch / "maze.txt").write_text(edit.maze)
    toggle = ["--add", *edit.add] if edit.add else ["--remove", *edit.remove]
    for command in (
        ["focality", "2+3="],
        ["occam", "611 - 38 =", "--max-tokens", "3"],
        ["numbers", "1,125 and 3,14"],
        ["maze", str(scratch / "maze.txt"), *toggle],
    ):
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            main([*command, "--json"])
        (out / f"output-{command[0]}.json").write_text(printed.getvalue())

    rows = drawing.path_rows({"model": solution.after.path})
    exhibit = exports.Exhibit(
        "maze", "The maze", drawing.solution_svg(solution, (), False), rows=rows
    )
    html = exports.as_html("Cutaway: Maze", [exhibit], python_for(edit))
    html = re.sub(r"(?s)<script>.*</script>", "<script></script>", html)
    (out / "export.html").write_text(html, "utf-8")
    (out / "export.json").write_text(exports.as_json(exhibit, links["maze"]))

    (scratch / "prompts.csv").write_text("prompt,answer\n2+3=,5\n4*2=,8\n")
    study = [
        "study",
        "focality",
        str(scratch / "prompts.csv"),
        "--out",
        str(out / "focality-study"),
    ]
    main([*study, "--model", sums.model])
    lora = load_lora()
    write_record(
        replace(lora, checkpoints=lora.checkpoints[:2]), out / "focality-study" / "lora.json"
    )
    for name, whole in (("maze", maze_study()), ("occam", occam_study())):
        write_record(replace(whole, scores=whole.scores[:3]), out / f"{name}-study.json")

    recipe = Recipe(Shape(rotary=True, width=16, layers=2, heads=1, mlp_width=16), steps=4, mazes=4)
    sae = SaeRecipe(latents=16, sparsities=(4,), steps=60, mazes=40)
    folder = out / "maze-model"
    finish(train_maze("terry", recipe, sae, folder, out / "maze-checkpoint", torch.device("cpu")))
    write_record(
        replace(finish(maze.solve(replace(edit, model=str(folder)))), request=edit),
        out / "maze-model-solution.json",
    )


if __name__ == "__main__":
    here = Path(sys.argv[1]).absolute()
    sys.path.insert(0, str(Path.cwd()))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CUTAWAY_CACHE"] = scratch
        commands = flags(importlib.import_module("backend.cli.main").main)
        commands = {name: " ".join(found) for name, found in commands.items()}
        write_json(here / "names.json", {"modules": dict(names()), "commands": commands})
        shutil.rmtree(here / "samples", ignore_errors=True)
        (here / "samples").mkdir()
        samples(here / "samples", Path(scratch))
        heads_sample(here / "samples")

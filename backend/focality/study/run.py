"""Analysing every case on every model, and writing what was found."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...models.catalogue import located, model_spec
from ...models.download import fetch_unpinned
from ...models.store import LanguageModel, language_models
from ...runtime.errors import InputError
from ...runtime.paths import check_writable
from ...runtime.records import write_record
from ...runtime.work import Progress, Work
from ...studies.tables import write_table
from ...studies.tasks import Runner, Task
from ..analysis import analysis_of
from ..request import Analysis, FocalityRequest
from .cases import Case
from .findings import NOISE, Findings
from .summary import Result, as_noise, sweep, tidy_table


def prompt_for(model: LanguageModel, case: Case) -> str:
    """The case's prompt, ending in a space if the model writes its numbers without one."""
    joins_space = len(model.tokenize(" 2").input_ids) == 1
    return case.prompt if case.verbatim or joins_space else case.prompt + " "


def _analysis(name: str, adapter: str, case: Case) -> Work[Analysis]:
    def work(model: LanguageModel) -> Work[Analysis]:
        request = FocalityRequest(prompt_for(model, case), name, roles=case.roles, adapter=adapter)
        return analysis_of(model, request, limit=math.inf)

    try:
        return (yield from language_models.run(name, work, adapter))
    except InputError as error:
        raise InputError(f"{case.prompt[:60]!r}: {error}") from error


def analysed(
    models: Sequence[tuple[str, str]], cases: Sequence[Case], runner: Runner
) -> Work[list[list[Result]]]:
    """[model][case]: every case's analysis on every model, each given as a name and an adapter."""
    specs = [model_spec(*model) for model in models]
    tasks = []
    for spec in specs:
        yield from fetch_unpinned(spec)
        identity, work = (
            spec.identity,
            partial(_analysis, located(spec.name), located(spec.adapter)),
        )
        tasks += [Task(spec.label, (identity, case), partial(work, case)) for case in cases]
    analyses = iter((yield from runner.results(Analysis, tasks)))
    return [[(case, next(analyses)) for case in cases] for _ in specs]


def by_kind(results: Sequence[Result]) -> dict[str, list[Result]]:
    kinds = dict.fromkeys(case.kind for case, _ in results)
    return {kind: [result for result in results if result[0].kind == kind] for kind in kinds}


def study_focality(
    models: Sequence[tuple[str, str]], cases: Sequence[Case], runner: Runner, out: Path
) -> Work[Findings]:
    """Test the paper's claims on each model. Writes `table.csv.gz` and `findings.json` into `out`."""
    labels = [model_spec(*model).label for model in models]
    if repeated := [label for label in labels if labels.count(label) > 1]:
        raise InputError(
            f"Two models would both be called {repeated[0]}. Rename a folder, or study them apart."
        )
    check_writable(out)
    results = yield from analysed(models, cases, runner)
    yield Progress("Summing up")
    write_table(tidy_table([result for found in results for result in found]), out / "table.csv.gz")
    rng = np.random.default_rng(0)
    named = {found[0][1].request.model_label: found for found in results}
    named[NOISE] = [(case, as_noise(analysis, rng)) for case, analysis in results[0]]
    findings = Findings(
        tuple(
            sweep(name, part) for name, found in named.items() for part in by_kind(found).values()
        )
    )
    write_record(findings, out / "findings.json")
    return findings

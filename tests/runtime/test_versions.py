"""Which edits to the code discard a saved result, and which do not."""

from functools import partial

import pytest

from backend.focality.study import run as focality
from backend.maze.study import run as maze
from backend.maze.training.loop import Trainer
from backend.runtime import versions
from backend.runtime.cache import results, uncached
from backend.runtime.work import at_once, finish
from backend.studies.intervals import Mean, Proportion
from backend.studies.tasks import Runner, Task

WORK = {
    "focality": partial(focality.on_case, focality._analysis),
    "maze": maze._success_rate,
    "training": Trainer,
}


@pytest.fixture
def edit(monkeypatch):
    """Acts as a restart after an edit to one module."""

    def restart():
        for cached in (versions._reachable_code, versions.backend_version, results):
            cached.cache_clear()

    def replace(module, old, new):
        assert old.encode() in versions._SOURCES[module]
        source = versions._SOURCES[module].replace(old.encode(), new.encode())
        monkeypatch.setitem(versions._SOURCES, module, source)
        restart()

    yield replace
    restart()


@pytest.mark.parametrize(
    ("module", "old", "new", "discarded"),
    [
        ("models.kernels", "F.silu", "F.gelu", {"focality"}),
        ("models.loading", "torch.float16", "torch.float64", {"focality"}),
        ("focality.tree", ".softmax(-1)", ".softmax(-2)", {"focality"}),
        ("maze.edits", "strength * ", "-strength * ", {"maze"}),
        ("maze.training.muon", "3.4445", "3.5", {"training"}),
        ("maze.grid", "rng.shuffle(edges)", "pass", {"maze", "training"}),
        ("focality.tree", "prefix tree", "trie", set()),
        ("maze.training.muon", "\nclass Muon", "\n# A note.\nclass Muon", set()),
        ("focality.study.claims", "0.033", "0.05", set()),
        ("focality.figures.heatmaps", "return ", "return not ", set()),
        ("maze.drawing", "return ", "return not ", set()),
        ("occam.network", "return ", "return not ", set()),
    ],
)
def test_checkpoints_follow_only_the_code_that_computes_them(edit, module, old, new, discarded):
    before = {name: versions.code_version(work) for name, work in WORK.items()}
    edit(module, old, new)
    assert {n for n, work in WORK.items() if versions.code_version(work) != before[n]} == discarded


def cached(value):
    return finish(results().get_or_run(Mean, "key", lambda: at_once(Mean(value, None, None)))).mean


def test_a_cached_result_survives_a_restart_but_not_a_change_of_code(edit):
    assert cached(1) == 1
    results.cache_clear()
    assert cached(2) == 1
    edit("maze.edits", "strength * ", "-strength * ")
    assert cached(3) == 3


def test_uncached_work_neither_reads_nor_writes_the_cache():
    assert cached(1) == 1
    with uncached():
        assert cached(2) == 2
    assert cached(3) == 1


def test_a_study_runs_a_task_again_after_its_code_changes(edit, tmp_path):
    def checkpoints():
        task = Task("", (), partial(maze._success_rate, "terry", "none", 0, 1, 0))
        finish(Runner(tmp_path).results(Proportion, [task]))
        return len(list(tmp_path.glob("study/*.entry")))

    assert [checkpoints(), checkpoints()] == [1, 1]
    edit("maze.edits", "strength * ", "-strength * ")
    assert checkpoints() == 2

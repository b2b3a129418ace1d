"""That the benchmarks' checks can pass and can fail. No test looks at a time."""

from backend.bench import decoding, focality
from backend.cli.main import main
from backend.maze.results import Decoded
from backend.models.store import language_models
from backend.runtime.work import at_once, finish

PROMPT = "So what is 2 plus 4 then? "


def test_focality_agrees_with_its_baselines_until_one_is_shifted(tiny, monkeypatch):
    model = finish(language_models.run(tiny(), at_once))
    assert [race.agree for race in focality.races(model, PROMPT, 1)] == [True, True]
    exact = focality.batched_values
    monkeypatch.setattr(focality, "batched_values", lambda *given: exact(*given) + 1e-3)
    assert [race.agree for race in focality.races(model, PROMPT, 1)] == [False, False]


def test_the_exit_status_says_whether_the_answers_agree(monkeypatch, capsys):
    monkeypatch.setenv("CUTAWAY_CACHE", "")  # So that the command's own is undone afterwards.
    monkeypatch.setattr(decoding, "_MAZES", 2)
    assert main(["bench", "--only", "maze"]) == 0
    assert "Same answer" in capsys.readouterr().out
    monkeypatch.setattr(decoding, "decode_with_hooks", lambda *_: Decoded(("(0,0)",)))
    assert main(["bench", "--only", "maze"]) == 1
    assert "THE ANSWERS DIFFER" in capsys.readouterr().out

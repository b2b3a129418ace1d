"""That the benchmarks' checks can pass and can fail. No test looks at a time."""

from backend.bench import crowd, decoding, focality, patching
from backend.cli.main import main
from backend.focality.causal.results import PatchRequest
from backend.maze.results import Decoded
from backend.models.store import language_models
from backend.occam import OccamRequest
from backend.runtime.work import at_once, finish

PROMPT = "So what is 2 plus 4 then? "


def test_focality_agrees_with_its_baselines_until_one_is_shifted(tiny, monkeypatch):
    model = finish(language_models.run(tiny(), at_once))
    assert [race.agree for race in focality.races(model, PROMPT, 1)] == [True, True]
    exact = focality.batched_values
    monkeypatch.setattr(focality, "batched_values", lambda *given: exact(*given) + 1e-3)
    assert [race.agree for race in focality.races(model, PROMPT, 1)] == [False, False]


def test_patching_agrees_with_the_loop_of_hooks_until_that_is_shifted(tiny, monkeypatch):
    model = finish(language_models.run(tiny(), at_once))
    request = PatchRequest("So 2 + 4 =", "So 3 + 4 =")
    assert patching.race(model, request).agree
    exact = patching.hooked_effects
    monkeypatch.setattr(patching, "hooked_effects", lambda *given: exact(*given) + 2e-3)
    assert not patching.race(model, request).agree


def test_the_crowd_is_checked_against_each_visitor_alone(tiny, monkeypatch):
    name = tiny()

    def request(visitor, max_tokens=3):
        return OccamRequest(f"{visitor} + 1 =", name, plain=True, max_tokens=max_tokens)

    monkeypatch.setattr(crowd, "_request", request)
    assert [race.agree for race in crowd.together()] == [True, True]
    served = crowd._served
    monkeypatch.setattr(crowd, "_served", lambda *given: served(*given)[::-1])
    assert not next(crowd.together()).agree


def test_the_exit_status_says_whether_the_answers_agree(monkeypatch, capsys):
    monkeypatch.setenv("CUTAWAY_CACHE", "")  # So that the command's own is undone afterwards.
    monkeypatch.setattr(decoding, "_MAZES", 2)
    assert main(["bench", "--only", "maze"]) == 0
    assert "Same answer" in capsys.readouterr().out
    monkeypatch.setattr(decoding, "decode_with_hooks", lambda *_: Decoded(("(0,0)",)))
    assert main(["bench", "--only", "maze"]) == 1
    assert "THE ANSWERS DIFFER" in capsys.readouterr().out

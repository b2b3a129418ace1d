import gc
import weakref

import pytest
import torch

from backend.models.compiled.llama import CompiledLlama
from backend.models.store import ModelStore
from backend.occam import OccamRequest, shared_batch
from backend.occam.generation import generate_batch, write
from backend.occam.heads import Heads, HeadsConfig
from backend.occam.reply import Reply
from backend.runtime.work import at_once, finish

PROMPTS = ("12 + 30 =", "So 7 × 6 is", "Le café 有 5", "one 2 " * 50)


@pytest.fixture
def model(tiny):
    return finish(ModelStore().run(tiny(), at_once))


@pytest.fixture
def replying(model):
    torch.manual_seed(0)
    heads = Heads(HeadsConfig("tiny", None, 32, 16, 2, (0, 1))).eval().requires_grad_(False)

    def reply(prompt, tokens=30, overrides=("1:1",)):
        request = OccamRequest(prompt, max_tokens=tokens, threshold=1, overrides=overrides)
        return Reply(model, heads, request)

    return reply


@pytest.fixture
def steps(monkeypatch):
    """How many tokens each text read, in each step."""
    seen, read = [], CompiledLlama.read

    def counted(self, texts, tokens):
        seen.append(list(map(len, tokens)))
        return read(self, texts, tokens)

    monkeypatch.setattr(CompiledLlama, "read", counted)
    return seen


def in_turns(works, gap=0):
    """Advance each work in turn, as the job queue does. Each starts `gap` rounds after the last."""
    found, going, turn = {}, dict(enumerate(works)), 0
    while going:
        for index in [index for index in going if index * gap <= turn]:
            try:
                next(going[index])
            except StopIteration as stop:
                found[index] = stop.value
                del going[index]
        turn += 1
    return [found[index] for index in range(len(works))]


def exactly(generation):
    return generation.to_json(), [step.weights.choices.tolist() for step in generation.steps]


@pytest.mark.parametrize("gap", [0, 3])
def test_each_visitor_gets_the_reply_that_they_would_get_alone(model, replying, steps, gap):
    alone = [finish(write(model, replying(prompt))) for prompt in PROMPTS]
    apart = len(steps)
    together = in_turns([write(model, replying(prompt)) for prompt in PROMPTS], gap)
    assert list(map(exactly, together)) == list(map(exactly, alone))
    assert len(steps) - apart < apart / 2
    assert max(map(len, steps)) == len(PROMPTS)
    assert max(map(sum, steps)) <= 64 + len(PROMPTS)


def test_a_late_reply_takes_its_first_steps_alone(model, replying, steps):
    in_turns([write(model, replying(prompt, overrides=())) for prompt in PROMPTS[:2]], gap=5)
    assert [len(step) for step in steps[:9]] == [1] * 8 + [2]


def test_a_near_tie_falls_the_same_way_alone_and_in_company(model, replying):
    """Every token gets the same unembedding but for rounding, so that every step is a near tie."""
    weight = model.network.lm_head.weight
    weight.data = weight[:1] * (1 + 1e-7 * torch.randn(weight.shape))
    alone = [finish(write(model, replying(prompt))).reply for prompt in PROMPTS]
    assert len(set(alone)) == len(PROMPTS)
    together = in_turns([write(model, replying(prompt)) for prompt in PROMPTS], 1)
    assert [generation.reply for generation in together] == alone


def test_the_compiled_reply_is_that_of_transformers(model, replying):
    ours = finish(write(model, replying(PROMPTS[1])))
    (plain,) = finish(generate_batch(model, [replying(PROMPTS[1])]))
    assert ours.reply == plain.reply
    assert [s.switch for s in ours.steps] == pytest.approx(
        [s.switch for s in plain.steps], abs=1e-4
    )


def test_weights_that_are_found_later_are_those_of_their_own_step(model, replying):
    quiet = finish(write(model, replying(PROMPTS[0], overrides=())))
    for step in (0, 5, 13):
        forced = finish(write(model, replying(PROMPTS[0], overrides=(f"{step}:1",))))
        found, expected = (reply.steps[step].weights for reply in (quiet, forced))
        assert found.choices == pytest.approx(expected.choices, abs=1e-5)
        assert found.sources == pytest.approx(expected.sources, abs=1e-5)


def test_those_who_do_not_fit_wait_in_line_and_move_up_when_one_leaves(
    model, replying, monkeypatch
):
    monkeypatch.setattr(shared_batch, "_MOST_BYTES", 0)
    works = [write(model, replying(prompt)) for prompt in PROMPTS]
    assert [next(work).place for work in works] == [0, 0, 1, 2]
    works.pop(0).close()
    assert [next(work).place for work in works] == [0, 0, 1]
    assert all(generation.cut_off for generation in in_turns(works))


def test_an_error_reaches_its_owner_alone(model, replying):
    broken = replying(PROMPTS[0])
    broken.observe = lambda *_: 1 / 0
    failing, sound = write(model, broken), write(model, replying(PROMPTS[1]))
    next(failing)
    assert finish(sound).cut_off
    with pytest.raises(ZeroDivisionError):
        next(failing)


def test_a_batch_does_not_keep_its_model_alive(tiny):
    model = finish(ModelStore().run(tiny(), at_once))
    finish(write(model, Reply(model, None, OccamRequest("1 +", max_tokens=2))))
    weights = weakref.ref(model.network.lm_head)
    del model
    gc.collect()
    assert weights() is None

import shutil
from dataclasses import replace

import pytest
import torch

from backend.models.store import language_models
from backend.occam import OccamRequest, generate, heads
from backend.occam.generation import generate_batch
from backend.occam.network import CHOICES
from backend.occam.reply import Reply
from backend.occam.request import heads_folder
from backend.occam.training.run import OccamRecipe, train_occam
from backend.occam.training.shards import Corpus
from backend.runtime.cache import results
from backend.runtime.errors import InputError, ModelError
from backend.runtime.work import finish
from backend.text.numbers import read_numbers


def reply_to(prompt, **options):
    return finish(generate(OccamRequest(prompt, **{"max_tokens": 12} | options)))


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        ("8812345 + -907 = ", "8811438"),
        ("31 - 4056 =", "-4025"),
        ("7041*-3386=", "-23840826"),
        ("What is 1001 divided by 16?", "62.5625"),
        ("Work out 5000 minus 17. The answer is", "4983"),
        ("Subtract 17 from 5000. The answer is", "4983"),
        ("what is 123 times 456", "56088"),
        ("3^21 = ", "10460353203"),
        ("sqrt(5329) = ", "73"),
        ("(-2)² =", "4"),
        ("(17 + 4) * (90 - 8) =", "1722"),
        ("(17 + 4) * 90 - 8 =", "1882"),
        ("What is 15% of 840?", "126"),
        ("sin(30°) =", "0.5"),
        ("log 2(71) =", "6.14974712"),
    ],
)
def test_the_shipped_heads_compute_the_answer(prompt, answer):
    assert read_numbers(reply_to(prompt).reply)[0].text == answer


def test_a_number_is_not_glued_to_the_sentence_before_it():
    assert reply_to("Add 300 and 4.", max_tokens=1, overrides=("0:1",)).reply == " 304"


def test_a_chat_reply_holds_the_computed_number():
    generation = reply_to("What is the square root of 5329?", chat=True, max_tokens=20)
    assert "73" in [step.text.strip() for step in generation.steps if step.computed]


def test_the_switch_stays_off_in_prose():
    assert not any(step.call for step in reply_to("Apollo 11 landed on the Moon in").steps)


def test_plain_generation_is_the_models_own_greedy_text(smol):
    ids = torch.tensor([[smol.start_id, *smol.tokenize("7041 * 3386 =").input_ids]])
    own = smol.network.generate(ids, attention_mask=ids >= 0, max_new_tokens=12, do_sample=False)
    expected = smol.tokenizer.decode(own[0, ids.shape[1] :], skip_special_tokens=True)
    assert reply_to("7041 * 3386 =", plain=True).reply == expected


def test_only_the_heads_choose_the_function_and_fire_the_switch(smol):
    rigged = heads.load_heads(smol.spec)
    request = OccamRequest("6 + 7 = ", max_tokens=2)
    rigged.decoder.direct.bias[CHOICES.index("×")] = 1000
    assert finish(generate_batch(smol, [Reply(smol, rigged, request)]))[0].reply == "42"
    rigged.switch[-1].bias[0] = -1000
    assert finish(generate_batch(smol, [Reply(smol, rigged, request)]))[0].steps[0].call is None


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [("4417 / 0 = ", "division by zero"), ("9^9^9 = ", "1,000 digits"), ("ln(-3) = ", "positive")],
)
def test_an_undefined_result_is_reported_and_the_model_takes_the_step(prompt, cause):
    first = reply_to(prompt, max_tokens=1).steps[0]
    assert first.call.value is None
    assert cause in first.call.text
    assert first.text == first.own_token


def test_a_prompt_with_no_numbers_gets_no_computed_number():
    assert not any(
        step.computed for step in reply_to("The sum is", threshold=0, max_tokens=1).steps
    )


def test_a_step_can_be_blocked_or_given_another_function():
    first = reply_to("905 - 17 = ", max_tokens=1).steps[0]
    assert reply_to("905 - 17 = ", max_tokens=1, overrides=("0:0",)).reply == first.own_token
    assert (
        reply_to("905 - 17 = ", max_tokens=1, overrides=("0:2",)).steps[0].call == first.calls(3)[1]
    )


def test_a_batch_gives_each_prompt_the_reply_that_it_gets_alone(smol):
    prompts = ("8 * 123456789 =", "Le café 有 5 + 6 =", "Once upon a time there lived 3 bears, and")
    loaded = heads.load_heads(smol.spec)
    together = finish(
        generate_batch(smol, [Reply(smol, loaded, OccamRequest(p, max_tokens=12)) for p in prompts])
    )
    assert [generation.reply for generation in together] == [
        reply_to(prompt).reply for prompt in prompts
    ]


def test_the_reply_streams_a_step_at_a_time():
    seen = []
    final = finish(generate(OccamRequest("12 + 30 =", max_tokens=8)), seen.append)
    lengths = [len(progress.partial.steps) for progress in seen if progress.partial]
    assert lengths == list(range(1, len(final.steps) + 1))


def test_a_cached_reply_equals_the_first():
    first = reply_to("1 / 7 =")
    results.cache_clear()
    second = reply_to("1 / 7 =")
    assert first.to_json() == second.to_json()
    assert first.steps[0].calls(3) == second.steps[0].calls(3)


def test_a_reply_past_the_limit_is_refused():
    with pytest.raises(InputError, match="between 1 and 512"):
        OccamRequest("1 + 1 =", max_tokens=513)


def test_missing_or_foreign_heads_say_how_to_get_the_right_ones(smol, tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="train occam --model openai-community/gpt2"):
        reply_to("1 + 1 =", model="gpt2")
    with pytest.raises(ModelError, match="would misread"):
        heads.load_heads(replace(smol.spec, revision="another"))
    copy = shutil.copytree(heads_folder(smol.spec), tmp_path / "heads")
    (copy / "heads.safetensors").unlink()
    monkeypatch.setattr(heads, "heads_folder", lambda _: copy)
    with pytest.raises(ModelError, match=r"heads\.safetensors is missing"):
        heads.load_heads(smol.spec)


def test_training_resumes_to_the_same_heads(tiny, tmp_path):
    folder, recipe = tiny(), OccamRecipe(Corpus(3, 40, 2), 20, 20, 20)

    def training(name):
        out, checkpoints = tmp_path / name, tmp_path / f"{name}-checkpoints"
        return language_models.run(
            folder, lambda model: train_occam(model, recipe, out, checkpoints)
        )

    interrupted = training("resumed")
    while (next(interrupted).fraction or 0) < 0.5:
        pass
    interrupted.close()
    weights = [
        (finish(training(n)) / "heads.safetensors").read_bytes() for n in ("resumed", "whole")
    ]
    assert weights[0] == weights[1]

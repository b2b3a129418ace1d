import shutil
from dataclasses import replace

import pytest
import torch

from backend.occam import OccamRequest, generate, heads
from backend.occam.generation import generate_with
from backend.occam.network import INPUTS, argument_weight, output_weight
from backend.occam.primitives import PRIMITIVES
from backend.occam.request import heads_folder
from backend.occam.training.run import OccamRecipe, train_occam
from backend.runtime.errors import InputError, ModelError
from backend.runtime.models import language_models
from backend.runtime.numbers import read_numbers
from backend.runtime.work import finish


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
        ("3^21 = ", "10460353203"),
        ("sqrt(5329) = ", "73"),
    ],
)
def test_the_shipped_heads_compute_the_answer(prompt, answer):
    assert read_numbers(reply_to(prompt).reply)[0].text == answer


def test_a_chat_reply_holds_the_computed_number():
    generation = reply_to("4821 * 977 =", chat=True, max_tokens=40)
    assert "4710117" in [step.text.strip() for step in generation.steps if step.computed]


def test_the_switch_stays_off_in_prose():
    assert not any(step.call for step in reply_to("Apollo 11 landed on the Moon in").steps)


def test_plain_generation_is_the_models_own_greedy_text(smol):
    ids = torch.tensor([[smol.start_id, *smol.tokenize("7041 * 3386 =").input_ids]])
    own = smol.network.generate(ids, attention_mask=ids >= 0, max_new_tokens=12, do_sample=False)
    expected = smol.tokenizer.decode(own[0, ids.shape[1] :], skip_special_tokens=True)
    assert reply_to("7041 * 3386 =", plain=True).reply == expected


def test_only_the_heads_choose_the_function_and_fire_the_switch(smol):
    rigged = heads.Heads(heads.load_heads(smol.spec).config).eval().requires_grad_(False)
    times = [primitive.symbol for primitive in PRIMITIVES].index("×")
    rigged.output.out.bias[output_weight(INPUTS + times) - output_weight(0)] = 30
    rigged.arguments.out.bias[[argument_weight(times, 0, 0), argument_weight(times, 1, 1)]] = 30
    request = OccamRequest("6 + 7 = ", max_tokens=2)
    rigged.switch.out.bias[0] = 30
    assert finish(generate_with(smol, rigged, request)).reply == "42"
    rigged.switch.out.bias[0] = -30
    assert not any(step.call for step in finish(generate_with(smol, rigged, request)).steps)


def test_an_undefined_result_is_reported_and_the_model_takes_the_step():
    first = reply_to("4417 / 0 = ").steps[0]
    assert first.call.value is None
    assert "division by zero" in first.call.text
    assert first.text == first.own_token


def test_the_reply_streams_a_step_at_a_time():
    seen = []
    final = finish(generate(OccamRequest("12 + 30 =", max_tokens=8)), seen.append)
    partial = [progress.partial.steps for progress in seen if progress.partial]
    assert partial == [final.steps[: count + 1] for count in range(len(final.steps))]


def test_a_cached_reply_equals_the_first():
    assert reply_to("1 / 7 =") == reply_to("1 / 7 =")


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
    folder, recipe = tiny(), OccamRecipe(shards=3, shard_examples=40, small_talk=(), steps=20)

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

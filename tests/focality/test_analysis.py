from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from backend.focality import FocalityRequest, analyse, analysis, states
from backend.focality.interactions import interactions
from backend.focality.masking import Game, prompt_tokens
from backend.focality.variables import read_prompt
from backend.runtime.errors import CostlyError, InputError
from backend.runtime.work import finish


def reference_values(network, result):
    """One prompt at a time, through `hidden_states` with the final norm taken out."""
    base = network.base_model
    name = next(n for n in ("norm", "ln_f", "final_layer_norm") if hasattr(base, n))
    norm, rows = getattr(base, name), []
    with torch.no_grad(), norm.register_forward_hook(lambda _, given, __: given[0]):
        for subset in range(2 ** len(result.prompt.variables)):
            absent = [
                t.variable is not None and not subset >> t.variable & 1 for t in result.tokens
            ]
            ids = np.where(absent, result.mask.id, [token.id for token in result.tokens])
            hidden = base(torch.tensor(ids)[None], output_hidden_states=True).hidden_states
            rows.append(torch.stack([layer[0, -1] for layer in hidden]))
    last = torch.stack(rows, dim=1).double()
    if result.request.metric == "cosine":
        return torch.cosine_similarity(last, last[:, -1:], dim=-1).numpy()
    squares = (last - last[:, -1:]).pow(2)
    distance = squares.mean(-1) if result.request.metric == "mse" else squares.sum(-1).sqrt()
    return (1 - distance / (distance.amax(1, keepdim=True) + 1e-12)).numpy()


def assert_matches_reference(network, result):
    expected = reference_values(network, result)
    assert np.abs(result.values - expected).max() < 1e-4
    assert np.abs(result.interactions - interactions(expected)).max() < 1e-4


@pytest.mark.parametrize("metric", ["cosine", "mse", "euclidean"])
def test_the_real_model_matches_the_plain_reference(smol, metric):
    result = finish(analyse(FocalityRequest("Find 12+7=", metric=metric)))
    assert_matches_reference(smol.network, result)
    assert np.isnan(result.by_type[0]).all()
    assert not np.isnan(result.by_type[1:]).any()


def test_the_answer_is_the_first_line_of_the_greedy_continuation(smol):
    result = finish(analyse(FocalityRequest("3 + 4 = ")))
    ids = torch.tensor([[token.id for token in result.tokens]])
    own = smol.network.generate(ids, attention_mask=ids >= 0, max_new_tokens=12, do_sample=False)
    text = smol.tokenizer.decode(own[0, ids.shape[1] :], skip_special_tokens=True)
    assert result.measurement.answer == text.strip().splitlines()[0].strip()


@pytest.mark.parametrize(
    ("architecture", "options"),
    [
        ("llama", {}),
        ("gpt2", {}),
        ("gpt_neox", {}),
        ("qwen2", {}),
        ("mistral", {"sliding_window": 4}),
    ],
)
def test_small_chunks_match_the_reference_on_any_architecture(
    tiny, monkeypatch, architecture, options
):
    monkeypatch.setattr(analysis, "CHUNK_NODES", 20)
    folder = tiny(architecture, **options)
    result = finish(analyse(FocalityRequest("What is 12 divided by 30 now? ", folder)))
    assert_matches_reference(AutoModelForCausalLM.from_pretrained(folder), result)


def test_chunks_are_bounded_cover_every_subset_and_share_prefixes(smol):
    game = Game(prompt_tokens(smol, read_prompt("a b c d e f g h i j k l =")), 0, 12)
    chunks = list(states.chunks(game))
    assert sorted(subset for chunk in chunks for subset in chunk.subsets) == list(range(2**12))
    assert max(len(chunk.nodes) for chunk in chunks) < states.CHUNK_NODES + 2 * len(game.tokens)
    assert game.tree_nodes <= sum(len(chunk.nodes) for chunk in chunks) < 1.1 * game.tree_nodes
    assert states.takes_tree(smol.network, game)


@pytest.mark.parametrize("text", ["3*-2=", "3.5 × −2 = ", "7+?", "(1+2)*3", "<|endoftext|> 1+2="])
def test_each_variable_has_its_own_tokens_and_the_ends_are_fixed(smol, text):
    prompt = read_prompt(text)
    start, *tokens = prompt_tokens(smol, prompt)
    assert start.variable is tokens[-1].variable is None
    assert smol.tokenizer.decode([token.id for token in tokens]) == prompt.text
    assert start.id not in [token.id for token in tokens]
    for index, word in enumerate(prompt.variables):
        assert word.text in smol.tokenizer.decode([t.id for t in tokens if t.variable == index])


def test_changing_the_metric_or_a_role_runs_no_forward_pass(tiny, monkeypatch):
    request = FocalityRequest("So 1 + 2 =", tiny())
    first = finish(analyse(request))
    monkeypatch.delattr(analysis, "measure")
    second = finish(analyse(replace(request, metric="mse", roles=("0:operator",))))
    assert not np.allclose(first.values, second.values)


def test_a_costly_run_asks_and_one_past_the_limit_is_refused(smol):
    words = "a b c d e f g h i j k l"
    with pytest.raises(CostlyError, match="about"):
        finish(analyse(FocalityRequest(words), ask_above=1))
    with pytest.raises(InputError, match="the limit here is 120"):
        finish(analyse(FocalityRequest(words + " ." * 400)))

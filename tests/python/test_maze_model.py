import json

import pytest
import torch
from safetensors.torch import load_file

from backend import api as cutaway

MAZE = cutaway.random_maze(seed=1)


@pytest.mark.parametrize("name", ["terry", "stan"])
def test_activations_are_the_transformers_own_hidden_states(name):
    model = cutaway.maze_model(name)
    ids = model.tokenizer(f"{MAZE} <PATH_START>", return_tensors="pt").input_ids
    states = model.network(ids, output_hidden_states=True).hidden_states
    assert model.tokenizer.convert_ids_to_tokens(ids[0]) == model.tokens(MAZE)
    for block in (0, 3):
        torch.testing.assert_close(model.activations(MAZE, block), states[block + 1][0])
    fired = cutaway.maze_latents(cutaway.solve(MAZE, name)).latents[: ids.shape[1]]
    assert model.latents(MAZE).numpy() == pytest.approx(fired, abs=1e-3)


def test_a_change_to_ones_own_copy_does_not_reach_solve():
    model = cutaway.maze_model()
    model.network.get_input_embeddings().weight.zero_()
    assert cutaway.solve(MAZE).correct


def test_the_table_of_latents_names_their_edges():
    model = cutaway.maze_model()
    table = model.to_frame()
    named = table[table.edges.str.contains("0,0:0,1")].latent
    assert set(named) == set(model.dictionary.of_edge[(0, 0), (0, 1)].levels) != set()
    assert len(repr(model)) < 160


def test_the_exported_sae_computes_the_same_by_saelens_rules(tmp_path):
    """The steps are those of `TopKSAE.encode` and `decode` in SAELens 6.57.2."""
    model = cutaway.maze_model()
    folder = model.export_sae(tmp_path / "sae")
    config = json.loads((folder / "cfg.json").read_text())
    weights, resid = load_file(folder / "sae_weights.safetensors"), model.activations(MAZE)
    assert weights["W_enc"].shape == (config["d_in"], config["d_sae"])
    given = resid - weights["b_dec"] * config["apply_b_dec_to_input"]
    before = given @ weights["W_enc"] + weights["b_enc"]
    top = before.topk(config["k"])
    latents = torch.zeros_like(before).scatter(-1, top.indices, top.values.relu())
    torch.testing.assert_close(latents, model.latents(MAZE), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(
        latents @ weights["W_dec"] + weights["b_dec"], model.sae.decode(latents)
    )

"""A GPU against the CPU, on models that need no download."""

import copy

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from backend import examples
from backend.focality.interactions import interactions
from backend.focality.masking import Game
from backend.focality.measuring import measure
from backend.focality.request import Token
from backend.maze.model import MazeModel
from backend.maze.request import model_folder
from backend.runtime.work import finish

DEVICES = [
    pytest.param(name, marks=pytest.mark.skipif(not found, reason=f"PyTorch sees no {name} device"))
    for name, found in (
        ("cuda", torch.cuda.is_available()),
        ("mps", torch.backends.mps.is_available()),
    )
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("architecture", ["llama", "gpt2", "gpt_neox"])
def test_focality_on_a_gpu_equals_the_cpus(device, dtype, architecture):
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 4, "vocab_size": 50}
    config = AutoConfig.for_model(architecture, **shape, initializer_range=0.2)
    network = AutoModelForCausalLM.from_config(config, dtype=dtype).eval()
    game = Game(tuple(Token(id, "", id - 2 if 2 <= id < 10 else None) for id in range(1, 12)), 0, 8)
    on_cpu, on_gpu = (finish(measure(copy.deepcopy(network).to(d), game)) for d in ("cpu", device))
    assert interactions(on_gpu.values("cosine")) == pytest.approx(
        interactions(on_cpu.values("cosine")), abs=1e-4
    )
    assert on_gpu.head_gaps == pytest.approx(on_cpu.head_gaps, abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("model", ["terry", "stan"])
def test_a_maze_edit_on_a_gpu_gives_the_cpus_path(device, model):
    maze, models = (
        examples.MAZE.original,
        [MazeModel.load(model_folder(model), torch.device(d)) for d in ("cpu", device)],
    )
    change = 0.1 * models[0].resid([maze])[0]
    assert models[1].decode_drafted(maze, change, maze) == models[0].decode([maze], [change])[0]

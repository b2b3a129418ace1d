"""Tiny random models and tokenizers, built with no download."""

import pytest
import torch
from tokenizers import Tokenizer, decoders, pre_tokenizers
from tokenizers.models import BPE
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast


@pytest.fixture
def letters():
    """A byte-level tokenizer with one token a byte."""
    pieces = ["<|endoftext|>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    inner = Tokenizer(BPE({piece: id for id, piece in enumerate(pieces)}, []))
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=inner, eos_token="</s>")


@pytest.fixture
def build(letters):
    """Makes a small random network for `letters`."""

    def make(architecture="llama", dtype=torch.float32, seed=0, **options):
        torch.manual_seed(seed)
        shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
        shape |= {"num_key_value_heads": 2, "intermediate_size": 48, "initializer_range": 0.2}
        shape |= {"vocab_size": len(letters), "bos_token_id": 0, "eos_token_id": 1}
        config = AutoConfig.for_model(architecture, **shape | {"pad_token_id": None} | options)
        return AutoModelForCausalLM.from_config(config, dtype=dtype)

    return make


@pytest.fixture
def saved(letters, tmp_path):
    """Saves a network with `letters`, and gives its folder."""

    def save(network, name="tiny"):
        network.save_pretrained(tmp_path / name)
        letters.save_pretrained(tmp_path / name)
        return str(tmp_path / name)

    return save


@pytest.fixture
def assert_plain():
    """Checks an analysis against its network's own forward pass, one prompt at a time."""

    def check(analysis, network, tolerance=2e-5):
        stack = next(m for m in network.modules() if isinstance(m, torch.nn.ModuleList))
        states = []
        hook = stack[-1].register_forward_hook(lambda _, __, output: states.append(output[0, -1]))
        with torch.no_grad(), hook:
            for subset in range(2 ** len(analysis.prompt.variables)):
                kept = [t.variable is None or subset >> t.variable & 1 for t in analysis.tokens]
                ids = [t.id if k else analysis.mask.id for t, k in zip(analysis.tokens, kept)]  # noqa: B905
                network.eval()(torch.tensor([ids]))
        expected = torch.cosine_similarity(
            torch.stack(states).double(), states[-1].double(), dim=-1
        )
        assert analysis.values[-1] == pytest.approx(expected.numpy(), abs=tolerance)

    return check

"""A maze model opened for a researcher's own experiments: its transformer, SAE and activations."""

import os
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from jaxtyping import Float
from torch import Tensor
from transformers import AutoTokenizer

from ..runtime.indices import index_in
from ..runtime.startup import importing
from .dictionary import load_dictionary
from .exchange import edge_name, read_maze
from .model import MazeModel
from .sae import Sae
from .saelens import export_sae
from .tokens import encode, prompt_tokens

if TYPE_CHECKING:
    import pandas as pd


class Workbench:
    """What `cutaway.maze_model` returns. Each `maze` argument is a maze's text, in either form."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        """transformers and TransformerLens load this folder as it is."""
        self._model = MazeModel.load(folder, torch.device("cpu"))
        self.network: Any = self._model.network
        """The transformer, as a transformers causal language model."""
        self.sae = Sae.load(folder).requires_grad_(False)
        """The sparse autoencoder on the residual stream after block 0, with `encode` and `decode`."""
        self.dictionary = load_dictionary(str(self.folder))
        """What each latent was found to mean, and the latents of each edge."""

    @cached_property
    def tokenizer(self) -> Any:
        with importing:
            return AutoTokenizer.from_pretrained(self.folder)

    def tokens(self, maze: str) -> list[str]:
        """The prompt that the model reads, with one token for each row of `activations`."""
        return prompt_tokens(read_maze(maze))

    @torch.no_grad()
    def activations(self, maze: str, block: int = 0) -> Float[Tensor, "token width"]:
        """The residual stream after one block, over the prompt. The SAE reads block 0's."""
        blocks, kept = self._model.blocks, []
        chosen = blocks[index_in("block", block, len(blocks))]
        ids = torch.tensor([encode(self.tokens(maze))], device=self.network.device)
        with chosen.register_forward_hook(lambda _, __, resid: kept.append(resid)):
            self.network(ids, use_cache=False)
        return kept[0][0]

    def latents(self, maze: str) -> Float[Tensor, "token latent"]:
        """The SAE's latents over the prompt."""
        return self.sae.encode(self.activations(maze))

    def export_sae(self, folder: str | os.PathLike[str]) -> Path:
        """Write the SAE as a folder that SAELens opens with `SAE.load_from_disk`."""
        context = self.network.config.max_position_embeddings
        return export_sae(self.sae, Path(folder).expanduser(), str(self.folder), context)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each latent: its kind, how often it fires, and the edges that it stands for."""
        import pandas as pd

        edges = defaultdict(list)
        for feature in self.dictionary.edges:
            for latent in feature.levels:
                edges[latent].append(edge_name(feature.edge))
        return pd.DataFrame(
            {
                "latent": index,
                "kind": latent.kind,
                "density": latent.density,
                "edges": " ".join(edges[index]),
            }
            for index, latent in enumerate(self.dictionary.latents)
        )

    def __repr__(self) -> str:
        sae = self.sae.config
        return (
            f"<Maze model {self.folder.name}: {len(self._model.blocks)} blocks of width {sae.width}, "
            f"and an SAE of {sae.latents} latents with k = {sae.k}>"
        )

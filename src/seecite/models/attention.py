"""Where in its pictures a model looks while it writes a reply."""

import math
from dataclasses import replace
from itertools import batched

import torch

from seecite.models.grids import Grid, PatchGrid, Size, TileGrid
from seecite.models.local import LocalModel
from seecite.models.protocol import HeatMap, Reply, Request

_TOKENS_AT_ONCE = 16


class AttentiveModel(LocalModel):
    """Adds a heat map of each picture to its replies. For that it reads the prompt and the reply a second time."""

    @torch.inference_mode()
    def generate(self, request: Request) -> Reply:
        reply, pictures = super().generate(request), request.pictures
        counts = [self.grid.tokens(picture.image.size) for picture in pictures]
        # The tokens of a family whose grid is unknown cannot be put in their places.
        if not (pictures and reply.token_ids and reply.visual_tokens == sum(counts)):
            return reply
        with self._busy:
            paid = self._paid_to_pictures(request, reply.token_ids)
        maps = (
            HeatMap(picture.source, laid_out(own, picture.image.size, self.grid).tolist())
            for picture, own in zip(pictures, (paid / paid.sum()).split(counts), strict=True)
        )
        return replace(reply, attention=tuple(maps))

    def _paid_to_pictures(self, request: Request, tokens: tuple[int, ...]) -> torch.Tensor:
        """The attention to each picture token, summed over the reply's tokens, the layers and the heads."""
        network, inputs = self._network, self._inputs(request)
        ids, usual = inputs["input_ids"][0], self._text_config._attn_implementation
        cache, paid = network(**inputs, use_cache=True, logits_to_keep=1).cache, torch.zeros(len(ids))
        network.set_attn_implementation({"text_config": "eager"})  # Fused attention does not give its weights.
        try:
            for some in batched(tokens, _TOKENS_AT_ONCE, strict=False):
                fed = torch.tensor([some], device=ids.device)
                for layer in network(input_ids=fed, cache=cache, output_attentions=True, logits_to_keep=1).attentions:
                    if layer is not None and layer.shape[-1] == cache.get_seq_length():  # Not a sliding window's.
                        paid += layer[..., : len(ids)].float().sum((0, 1, 2)).cpu()
        finally:
            network.set_attn_implementation({"text_config": usual})
        return paid[(ids == network.config.image_token_id).cpu()]


def laid_out(values: torch.Tensor, size: Size, grid: Grid) -> torch.Tensor:
    """A value for each of a picture's tokens, as rows and columns over the picture."""
    if isinstance(grid, PatchGrid):
        return values.view(math.ceil(size[1] / grid.patch), -1)
    assert isinstance(grid, TileGrid)
    (across, down), side = (math.ceil(edge / grid.tile) for edge in size), math.isqrt(grid.tokens_per_tile)
    tiles, overview = values.tensor_split([across * down * side**2])
    cells = tiles.view(down, across, side, side).transpose(1, 2).reshape(down * side, across * side)
    if not len(overview):
        return cells
    return cells + torch.kron(overview.view(side, side), torch.full((down, across), 1 / (down * across)))

"""Quicker linear layers for x86 processors. A network that has them can no longer be trained or saved.

torchao's 8-bit layers round each input once, which costs a language model more. On a 52-token prompt, SmolVLM2-500M
strayed from full precision by a mean KL divergence of 0.020 with torchao 0.18, and of 0.007 with these layers.
"""

import ctypes
from contextlib import suppress

import torch

_MIN_IN_FEATURES = 256
_FEW_ROWS = 8
_RESIDUAL_SCALE = 254


class _BFloat16Linear(torch.nn.Module):
    """A bfloat16 linear layer whose weights are laid out for oneDNN once, not at every call."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 256)
        self.bias = layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
        return outputs


class _Int8Linear(torch.nn.Module):
    """An 8-bit linear layer, with a scale for each output and for each token."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        scaled, scales = _scaled_to_int8(layer.weight.detach())
        self._weight, self._scales, self.bias = scaled.round_().to(torch.int8).T, scales.T, layer.bias
        self.weight = layer.weight.new_empty(0)  # Some networks ask it which precision their inputs should have.
        # The second layer of a feed-forward block gets outliers, beside which 8 bits would lose everything else.
        self._meets_outliers = layer.in_features > layer.out_features

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        scaled, scales = _scaled_to_int8(inputs.flatten(0, -2))
        rounded = scaled.round()
        if self._meets_outliers or len(scaled) <= _FEW_ROWS:
            # What rounding left over goes through as further rows.
            both = torch.cat([rounded, scaled.sub_(rounded).mul_(_RESIDUAL_SCALE).round_()])
            main, residual = torch._int_mm(both.to(torch.int8), self._weight).chunk(2)
            outputs = (residual / _RESIDUAL_SCALE).add_(main)
        else:
            outputs = torch._int_mm(rounded.to(torch.int8), self._weight).float()
        outputs.mul_(scales).mul_(self._scales)
        return (outputs if self.bias is None else outputs.add_(self.bias)).view(*inputs.shape[:-1], -1)


def _scaled_to_int8(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scales = rows.abs().amax(1, keepdim=True).clamp_(min=1e-12) / 127
    return rows / scales, scales


def pack_for_inference(network: torch.nn.Module) -> None:
    """Replaces a network's linear layers: bfloat16 ones are packed, and float32 ones become 8-bit if there is VNNI."""
    weight = next(network.parameters())
    is_half = weight.dtype == torch.bfloat16
    if weight.device.type != "cpu" or not (is_half or torch.cpu._is_vnni_supported()):
        return
    # Only the parents are listed, so that each old layer is freed as soon as it is replaced.
    for parent in [module for module in network.modules() if type(module) is not torch.nn.Linear]:
        for name, child in parent.named_children():
            if type(child) is torch.nn.Linear and child.in_features >= _MIN_IN_FEATURES:
                setattr(parent, name, _BFloat16Linear(child) if is_half else _Int8Linear(child))
    with suppress(AttributeError, OSError, TypeError):  # Only glibc holds on to freed memory, and has this call.
        ctypes.CDLL(None).malloc_trim(0)

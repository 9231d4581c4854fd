"""Adam for networks with a seed axis."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

from driftline.nn.lengths import RaggedEpoch


class Adam(torch.optim.Optimizer):
    """Torch's fused Adam, without the base class's set-up, which takes seconds of imports.

    It unfreezes its parameters, and takes gradients for those alone.
    """

    _opt_called = True  # A resumed loop advances its scheduler before the first step.

    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        weight_decay: float = 0.0,
        *,
        decoupled: bool = False,  # as in AdamW
        maximize: bool = False,
        epoch: RaggedEpoch | None = None,
    ) -> None:
        self.parameters = [parameter.requires_grad_() for parameter in parameters]
        self.param_groups = [{"lr": lr, "weight_decay": weight_decay, "maximize": maximize}]
        self._decoupled, self._epoch = decoupled, epoch or RaggedEpoch()
        self._values = self._epoch.split(self.parameters)
        self._means = [[torch.zeros_like(each) for each in block] for block in self._values]
        self._squares = [[torch.zeros_like(each) for each in block] for block in self._values]
        self._steps = [[each.new_zeros(()) for each in block] for block in self._values]

    def minimise(self, losses: Tensor) -> None:
        """`zero_grad`, `backward` and `step` in one, on a loss for each seed."""
        self.step(self.gradients(losses))

    def gradients(self, losses: Tensor, retain_graph: bool = False) -> Sequence[Tensor]:
        return torch.autograd.grad(losses.sum(), self.parameters, retain_graph=retain_graph)

    def step(self, gradients: Sequence[Tensor]) -> None:  # type: ignore[override]
        def active(blocks: list[list[Tensor]]) -> list[Tensor]:
            return [tensor for block in self._epoch.active for tensor in blocks[block]]

        group = self.param_groups[0]
        adam(
            active(self._values),
            active(self._epoch.split([gradient.contiguous() for gradient in gradients])),
            active(self._means),
            active(self._squares),
            [],
            active(self._steps),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            decoupled_weight_decay=self._decoupled,
            maximize=group["maximize"],
        )

    def state_dict(self) -> dict[str, Tensor]:
        tensors = (each for block in self._means + self._squares + self._steps for each in block)
        return {str(index): tensor for index, tensor in enumerate(tensors)}

    def load_state_dict(self, state_dict: Mapping[str, Tensor]) -> None:
        for name, tensor in self.state_dict().items():
            tensor.copy_(state_dict[name])

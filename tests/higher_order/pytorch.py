"""Write pytorch.safetensors: PyTorch's gradients of losses that hold a gradient.

    python tests/higher_order/pytorch.py

Under each case's name are `state.*`, the model's parameters; the data; `loss`; and `grad.*`.
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy


def record(model: nn.Module, loss: Tensor, **data: Tensor) -> dict[str, Tensor]:
    state = dict(model.named_parameters())
    grads = torch.autograd.grad(loss, list(state.values()), materialize_grads=True)
    return (
        {f"state.{name}": value for name, value in state.items()}
        | {f"grad.{name}": grad for name, grad in zip(state, grads, strict=True)}
        | data
        | {"loss": loss}
    )


def penalty() -> dict[str, Tensor]:
    """WGAN-GP: between real and fake images, the critic's slope should have length 1."""
    critic = nn.Sequential(
        nn.Conv2d(2, 3, 3, stride=2, padding=1),
        nn.LeakyReLU(0.2),
        nn.Conv2d(3, 2, 2),
        nn.Tanh(),
        nn.Flatten(),
        nn.Linear(8, 1),
    )
    real, fake, share = torch.randn(3, 2, 6, 5), torch.randn(3, 2, 6, 5), torch.rand(3, 1, 1, 1)
    between = (share * real + (1 - share) * fake).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    loss = 10 * ((slope.flatten(1).norm(dim=1) - 1) ** 2).mean()
    return record(critic, loss, real=real, fake=fake, share=share)


def maml() -> dict[str, Tensor]:
    """MAML: the loss on a query set, after one step of descent on a support set."""
    model = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
    support, query = torch.randn(4, 4), torch.randn(3, 4)
    state = dict(model.named_parameters())
    inner = cross_entropy(model(support), torch.tensor([0, 2, 1, 2]))
    grads = torch.autograd.grad(inner, list(state.values()), create_graph=True)
    adapted = {name: state[name] - 0.5 * grad for name, grad in zip(state, grads, strict=True)}
    loss = cross_entropy(functional_call(model, adapted, query), torch.tensor([1, 0, 2]))
    return record(model, loss, support=support, query=query)


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    tensors = {
        f"{case.__name__}.{name}": value.detach().contiguous()
        for case in (penalty, maml)
        for name, value in case().items()
    }
    save_file(tensors, Path(__file__).parent / "pytorch.safetensors")


if __name__ == "__main__":
    main()

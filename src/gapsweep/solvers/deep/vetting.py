"""Checks on a user's own modules, before any job starts, and a record of what they compute."""

import torch
from torch import nn

from gapsweep.core.deep import OWN, Networks
from gapsweep.core.plugins import loading
from gapsweep.errors import InputError
from gapsweep.solvers.deep.architectures import Own
from gapsweep.solvers.deep.stack import Stack, capped_layers

TRIAL_ROWS = 5


def vetted_behaviour(networks: Networks, d: int, k: int, heads: int) -> str:
    """Their layers, and their first outputs from seeded weights. An edit that moves a result changes it."""
    architecture, seen = Own(networks, OWN, 0, d, k, heads), []
    for role, inputs, outputs in (
        ("generator", k, d),
        ("discriminator", d, 1),
        ("auxiliary", d, heads),
    ):
        if name := getattr(networks, role):
            module = architecture.build(role, 0)
            with loading.blamed_on(name), torch.random.fork_rng(devices=[]):
                torch.manual_seed(0)
                seen += [repr(module), *trial(module, role, inputs, outputs)]
    return repr(seen)


def trial(module: nn.Module, role: str, inputs: int, outputs: int) -> list[str]:
    if not isinstance(module, nn.Module):
        raise InputError(f"it must return an nn.Module, and returned a {type(module).__name__}")
    x, wanted = torch.rand(TRIAL_ROWS, inputs), f"the {role} must take (B, {inputs}) to (B, {outputs})"
    if any(map(nn.parameter.is_lazy, module.parameters())):
        raise InputError(f"it has a lazy layer; give each layer its sizes, since {wanted}")
    if not any(weight.requires_grad for weight in module.parameters()):
        raise InputError("it has no weights to train")
    try:
        y = module(x)
    except (RuntimeError, ValueError, IndexError) as error:
        raise InputError(f"{wanted}, in single precision, but fails: {str(error).splitlines()[0]}") from None
    if not isinstance(y, torch.Tensor) or y.shape != (TRIAL_ROWS, outputs):
        given = tuple(y.shape) if isinstance(y, torch.Tensor) else f"a {type(y).__name__}"
        raise InputError(f"{wanted}, but gives {given} for {tuple(x.shape)}")
    for name, layer in capped_layers(module).items() if role == "discriminator" else ():
        if "weight" not in dict(layer.named_parameters(recurse=False)):
            raise InputError(
                f"V cannot cap {name}, which is computed from other weights; remove its normalisation"
            )
    stack = Stack([module])
    stack(x[None]).sum().backward()
    finished = stack.network(0)
    if not torch.equal(last := finished(x), finished(x)):
        raise InputError("it is random even after eval(), so its gap could not be measured again")
    # Few digits, which agree between machines.
    return [f"{values.mean().item():.3e}" for values in (y.abs(), last.abs(), stack.weights.abs())]

"""A deep network, from the store beside its study's sweep.nc."""

import json
from collections.abc import Callable

import torch
import xarray as xr
from torch import nn

from gapsweep.core.deep import OWN, Networks
from gapsweep.definitions import Codes
from gapsweep.errors import InputError
from gapsweep.solvers.deep.architectures import FAMILIES
from gapsweep.solvers.deep.players import restored
from gapsweep.solvers.deep.weights import load_weights, weights_path
from gapsweep.study.dataset.samples import stores
from gapsweep.study.store.work import WEIGHTS


def deep_network(
    role: str, dataset: xr.Dataset, key: xr.DataArray, module: Callable[..., nn.Module] | None
) -> nn.Module:
    """`key` is the fit's weights_key, with its place on the grid."""
    if key.isnull():
        raise InputError("no network is stored at these values; the fit is unfinished, or it diverged")
    folders = (folder for store in stores(dataset) for folder in store.glob(f"*/*/{WEIGHTS}"))
    if not (folder := next((each for each in folders if weights_path(each, key.item()).exists()), None)):
        raise InputError(
            "deep networks' weights are in the study's store/ folder, which must be beside sweep.nc"
        )
    if not (weights := load_weights(folder, key.item(), role)):
        raise InputError(f"this fit has no {role} network; only `infogan` has one")
    try:
        network = restored(untrained(role, dataset, key, module), weights)
    except RuntimeError as error:
        raise InputError(
            f"the stored weights do not fit this module: {' '.join(str(error).split())}"
        ) from None
    network.register_forward_pre_hook(in_own_precision)
    return network


def in_own_precision(network: nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
    return inputs[0].to(next(network.parameters()))


def untrained(
    role: str, dataset: xr.Dataset, key: xr.DataArray, module: Callable[..., nn.Module] | None
) -> nn.Module:
    attrs, family = dataset.attrs, dataset.attrs["networks"]
    d, k, heads = int(attrs["data_dim"]), int(attrs["noise_dim"]), Codes(**json.loads(attrs["codes"])).heads
    if module:
        with torch.random.fork_rng(devices=[]):
            return module(*{"generator": (k, d), "discriminator": (d,), "auxiliary": (d, heads)}[role])
    if family == OWN and (name := json.loads(attrs["config"])["networks"].get(role)):
        raise InputError(f"this {role} is made by {name}; import it yourself, and pass it as module=")
    sizes = {axis: int(key.coords.get(axis, 0)) for axis in ("depth", "width")}
    networks = Networks(family, sizes["depth"], tuple(json.loads(attrs["image_shape"]) or ()))
    return FAMILIES[family](networks, key.activation.item(), sizes["width"], d, k, heads).build(role, 0)

"""A GPU's rules on a CPU: tensors sent to "cuda" are marked, and mixing them with others is an error."""

from types import SimpleNamespace
from weakref import WeakSet

import pytorch_lightning as pl
import torch
from pytorch_lightning.strategies import SingleDeviceStrategy
from torch import Tensor
from torch._C._functorch import get_unwrapped, is_functorch_wrapped_tensor
from torch.overrides import TorchFunctionMode

CARD = torch.device("cuda", 0)
STORAGES = WeakSet()
"""Those on the card. Cached tensors outlive a test."""
MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "expand_as", "view_as", "_parse_to"}


def storage_of(tensor):
    while is_functorch_wrapped_tensor(tensor):
        tensor = get_unwrapped(tensor)
    return tensor.untyped_storage()


def tensors_in(*values):
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, list | tuple):
            found += tensors_in(*value)
    return found


def is_device(value):
    return isinstance(value, torch.device) or (isinstance(value, str) and value in ("cpu", "cuda"))


class PretendCard(TorchFunctionMode):
    def __init__(self, monkeypatch):
        super().__init__()
        self.operations, trainer = 0, pl.Trainer
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=8e10))
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)  # It has no streams.
        monkeypatch.setattr(pl, "Trainer", lambda **options: trainer(**options | {"accelerator": "cpu"}))
        monkeypatch.setattr(SingleDeviceStrategy, "model_to_device", lambda self: self.model.to(CARD))

    def holds(self, tensor):
        return storage_of(tensor) in STORAGES

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        inputs = tensors_in(*args, *kwargs.values())
        there = any(map(self.holds, inputs))
        if function == Tensor.device.__get__:
            return CARD if there else function(*args)
        if name in MAY_MIX:
            return function(*args, **kwargs)
        if there and name in ("numpy", "__array__"):
            raise TypeError("can't convert a cuda tensor to numpy")

        target = self.target(name, args, kwargs)
        if target is None:
            self.check(name, args, inputs)
            result = function(*args, **kwargs)
        else:
            args = [torch.device("cpu") if is_device(value) else value for value in args]
            result = function(*args, **kwargs | {"device": "cpu"} if "device" in kwargs else kwargs)
            if inputs and self.holds(result) != target and storage_of(result) is storage_of(inputs[0]):
                result = result.clone()
            there = target
        self.operations += there
        if there:
            STORAGES.update(map(storage_of, tensors_in(result)))
        return result

    def target(self, name, args, kwargs):
        """Whether the result is sent to the card, or None if it stays where the inputs are."""
        if name == "cpu":
            return False
        if name == "to" and isinstance(args[-1], Tensor) and len(args) > 1:
            return self.holds(args[-1])
        named = [kwargs.get("device"), *(args[1:] if name == "to" else ())]
        return next((torch.device(value).type == "cuda" for value in named if is_device(value)), None)

    def check(self, name, args, inputs):
        """A host's single number may join the card's tensors, and its indices may pick from them."""
        if name in ("__getitem__", "__setitem__") and self.holds(args[0]):
            basic = not tensors_in(args[1])
            inputs = [args[0], *([] if basic else tensors_in(args[2:]))]
        if any(map(self.holds, inputs)) and any(each.dim() and not self.holds(each) for each in inputs):
            raise RuntimeError(f"{name} expected all tensors to be on the same device")

"""The paper's motion models, one a file, and their weights as safetensors."""

from safetensors.torch import load, save

from gazesim.errors import InputError
from gazesim.motion.model import Architecture, MotionModel
from gazesim.motion.networks.base import Network
from gazesim.motion.networks.sear_net import SearNet

NETWORKS: dict[Architecture, type[Network]] = {
    "sear-net": SearNet,
}

__all__ = ["NETWORKS", "Network", "pack", "restore"]


def pack(network: Network) -> bytes:
    """The weights as a file's content. Matrices, nearly all of its size, are rounded to float16."""
    tensors = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    return save({name: value.half() if value.ndim > 1 else value for name, value in tensors.items()})


def restore(model: MotionModel) -> Network:
    network = NETWORKS[model.card.architecture](len(model.classes))
    try:
        network.load_state_dict(load(model.weights))
    except RuntimeError:
        raise InputError(
            f"{model.name}: the weights are not those of a {model.card.architecture} with "
            f"{len(model.classes)} classes, as model.json says. Train it again with `gazesim train motion`."
        ) from None
    return network

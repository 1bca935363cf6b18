"""The paper's motion models, one a file, and their weights as safetensors."""

from safetensors.torch import load, save

from gazesim.errors import InputError
from gazesim.motion.model import Architecture, MotionModel
from gazesim.motion.networks.base import Network
from gazesim.motion.networks.clusterer import Clusterer
from gazesim.motion.networks.cnn import Cnn
from gazesim.motion.networks.deep_clustering import DeepClustering
from gazesim.motion.networks.sae_sa import SaeSa
from gazesim.motion.networks.sear_net import SearNet
from gazesim.motion.networks.vade import Vade

NETWORKS: dict[Architecture, type[Network]] = {
    "sear-net": SearNet,
    "1d-cnn": Cnn,
    "sae-sa": SaeSa,
    "vade": Vade,
    "deep-clustering": DeepClustering,
}

__all__ = ["NETWORKS", "Clusterer", "Network", "adapt", "pack", "restore"]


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


def adapt(model: MotionModel, classes: tuple[str, ...]) -> Network:
    """The model's network with an output for `classes`. A class that it knew keeps its weights."""
    network = NETWORKS[model.card.architecture](len(classes))
    weights = network.state_dict()
    shared = [name for name in classes if name in model.classes]
    new_rows, old_rows = ([names.index(name) for name in shared] for names in (classes, model.classes))
    for name, value in restore(model).state_dict().items():
        if name.startswith("output."):
            weights[name][new_rows] = value[old_rows]
        else:
            weights[name].copy_(value)
    return network

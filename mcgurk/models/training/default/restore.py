"""Reads an exported audio network back, so that training can go on from a model."""

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from mcgurk.decoder.hmm import Stream
from mcgurk.features import Array
from mcgurk.frontends.network import Network
from mcgurk.models.training.default.networks import Classifier

LAYERS = nn.Conv2d, nn.Linear, nn.LayerNorm
OPERATORS = "Conv", "Gemm", "DynamicQuantizeMatMul", "LayerNormalization"


@torch.no_grad()
def restore(classifier: Classifier, network: Network, stream: Stream, log_prior: Array) -> None:
    graph = onnx.load_from_string(network.onnx).graph
    constants = {c.name: torch.tensor(numpy_helper.to_array(c)) for c in graph.initializer}
    # The exporter writes the layers in the order in which the encoder holds them.
    layers = (m for m in classifier.encoder.modules() if isinstance(m, LAYERS))
    nodes = (node for node in graph.node if node.op_type in OPERATORS)
    for layer, node in zip(layers, nodes, strict=False):
        weight, *bias = (constants[name] for name in node.input[1:])
        if node.op_type == "DynamicQuantizeMatMul":
            scale, _, *bias = bias
            weight = weight * scale
        layer.weight.copy_(weight.T if isinstance(layer, nn.Linear) else weight)
        if layer.bias is not None:
            layer.bias.copy_(bias[0])

    states, means = classifier.states, torch.tensor(stream.mixtures.means[:, 0])
    totals = torch.zeros_like(states.shared).index_add_(0, states.classes, means)
    states.shared.copy_(totals / torch.bincount(states.classes)[:, None])
    states.offsets.copy_(means - states.shared[states.classes])
    states.prior.copy_(torch.from_numpy(np.exp(log_prior)))

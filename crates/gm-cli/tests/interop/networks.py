"""Random Bayesian networks, built in pyAgrum and pgmpy, with each tool's own marginals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyagrum
from numpy.typing import NDArray
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

Marginals = dict[str, list[float]]


@dataclass
class Node:
    name: str
    states: list[str]
    parents: list["Node"]
    table: NDArray[np.float64]
    """An axis for each parent, and a last one for the node."""


def random_network(
    seed: int, sizes: list[int], names: list[str] | None = None, states: list[str] | None = None
) -> list[Node]:
    """Nodes of these sizes, each with up to three earlier ones as parents, in any order."""
    rng = np.random.default_rng(seed)
    names = names or [f"n{index}" for index in rng.permutation(len(sizes))]
    nodes: list[Node] = []
    for name, size in zip(names, sizes, strict=True):
        parents = [nodes[index] for index in rng.permutation(len(nodes))[:3]]
        table = rng.dirichlet([0.7] * size, [len(parent.states) for parent in parents])
        pool = states or [f"s{index}" for index in range(size)]
        labels = [pool[(len(nodes) * size + index) % len(pool)] for index in range(size)]
        nodes.append(Node(name, labels, parents, table))
    return nodes


def in_agrum(nodes: list[Node]) -> Any:
    network = pyagrum.BayesNet("random")
    for node in nodes:
        network.add(pyagrum.LabelizedVariable(node.name, node.name, node.states))
        for parent in node.parents:
            network.addArc(parent.name, node.name)
        for row in np.ndindex(node.table.shape[:-1]):
            given = {parent.name: state for parent, state in zip(node.parents, row, strict=True)}
            network.cpt(node.name)[given] = node.table[row].tolist()
    return network


def in_pgmpy(nodes: list[Node]) -> Any:
    network = DiscreteBayesianNetwork()
    for node in nodes:
        network.add_node(node.name)
        network.add_edges_from((parent.name, node.name) for parent in node.parents)
        table = TabularCPD(
            node.name,
            len(node.states),
            node.table.reshape(-1, len(node.states)).T,
            evidence=[parent.name for parent in node.parents],
            evidence_card=[len(parent.states) for parent in node.parents],
            state_names={member.name: member.states for member in [node, *node.parents]},
        )
        network.add_cpds(table)
    return network


def agrum_marginals(network: Any) -> Marginals:
    """In the order of the network's variables."""
    engine = pyagrum.LazyPropagation(network)
    ids = sorted(network.nodes())
    return {network.variable(node).name(): engine.posterior(node).tolist() for node in ids}


def pgmpy_marginals(network: Any) -> Marginals:
    """In the order of the network's variables."""
    engine = VariableElimination(network)
    return {name: engine.query([name], show_progress=False).values.tolist() for name in network}

"""What pyAgrum and pgmpy write, gm-mmap reads as they meant it, and they read what it writes."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pyagrum
import pytest
from pgmpy import readwrite

import networks
import solver

SIZES = {"equal": [3] * 6, "binary": [2] * 6, "unequal": [2, 4, 3, 11, 2, 5]}
random_networks = pytest.mark.parametrize(
    ("sizes", "seed"), [(sizes, seed) for sizes in SIZES for seed in range(3)]
)

PGMPY_WRITERS = {
    "bif": readwrite.BIFWriter,
    "xml": readwrite.XMLBIFWriter,
    "net": readwrite.NETWriter,
    "xdsl": readwrite.XDSLWriter,
    "uai": readwrite.UAIWriter,
}


def assert_same(found, expected, tolerance=1e-5):
    """pyAgrum writes six digits, and reads BIF in single precision."""
    for ours, theirs in zip(found, expected, strict=True):
        assert list(ours) == pytest.approx(list(theirs), abs=tolerance)


def distributions(answer, variables):
    return [answer["marginals"][str(variable)].values() for variable in variables]


@random_networks
@pytest.mark.parametrize("extension", ["bif", "bifxml", "net", "xdsl", "uai"])
def test_agrum_exports(tmp_path, extension, sizes, seed):
    network = networks.in_agrum(networks.random_network(seed, SIZES[sizes]))
    path = tmp_path / f"model.{extension}"
    pyagrum.saveBN(network, str(path))
    own, answer = networks.agrum_marginals(network), solver.marginals(path)
    variables = range(len(own)) if extension == "uai" else own
    assert_same(distributions(answer, variables), own.values())
    assert answer.get("dialect") == ("agrum" if extension in ("xdsl", "uai") else None)


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("shape", ["a--b--c;c--d;d--a--e", "c[3]--a--b[4];b--d[5];e--d--a"])
def test_agrum_markov_networks(tmp_path, shape, seed):
    pyagrum.initRandom(seed)
    network, path = pyagrum.fastMRF(shape), tmp_path / "model.uai"
    pyagrum.saveMRF(network, str(path))
    engine = pyagrum.ShaferShenoyMRFInference(network)
    own = [engine.posterior(node).tolist() for node in range(5)]
    assert_same(distributions(solver.marginals(path), range(5)), own)


@random_networks
@pytest.mark.parametrize("extension", PGMPY_WRITERS)
def test_pgmpy_exports(tmp_path, extension, sizes, seed):
    network = networks.in_pgmpy(networks.random_network(seed, SIZES[sizes]))
    path = tmp_path / f"model.{extension}"
    PGMPY_WRITERS[extension](network).write(str(path))
    own, answer = networks.pgmpy_marginals(network), solver.marginals(path)
    names = sorted(own, key=lambda name: (str(len(own[name])), name))
    variables = range(len(own)) if extension == "uai" else names
    # pgmpy rounds NET tables to four decimals.
    tolerance = 3e-4 if extension == "net" else 1e-9
    assert_same(distributions(answer, variables), [own[name] for name in names], tolerance)
    assert answer.get("dialect") == ("pgmpy" if extension == "uai" else None)


def write_uai(nodes, path):
    scopes = [[names_of(nodes).index(v.name) for v in [*node.parents, node]] for node in nodes]
    lines = [["BAYES", len(nodes)], [len(node.states) for node in nodes], [len(nodes)]]
    lines += [[len(scope), *scope] for scope in scopes]
    lines += [[node.table.size, *node.table.ravel()] for node in nodes]
    path.write_text("\n".join(" ".join(map(str, line)) for line in lines))


def names_of(nodes):
    return [node.name for node in nodes]


def assert_both_tools_open(model):
    converted = model.with_name("converted.bif")
    solver.run("convert", model, converted)
    back = solver.marginals(converted)["marginals"]
    ours = [list(states.values()) for states in back.values()]
    original = solver.marginals(model)["marginals"].values()
    assert_same(ours, [states.values() for states in original], 1e-12)
    padded = [states if len(states) > 1 else [1, 0] for states in ours]
    assert_same(padded, networks.agrum_marginals(pyagrum.loadBN(str(converted))).values())
    by_pgmpy = networks.pgmpy_marginals(readwrite.BIFReader(str(converted)).get_model())
    assert_same(padded, by_pgmpy.values(), 1e-12)
    return back


@pytest.mark.parametrize("sizes", [*SIZES.values(), [2, 1, 3, 1, 2]])
def test_a_converted_model_without_names_opens(tmp_path, sizes):
    write_uai(networks.random_network(0, sizes), tmp_path / "model.uai")
    assert list(assert_both_tools_open(tmp_path / "model.uai")) == list(map(str, range(len(sizes))))


AWKWARD = [
    ["blood gas", "blood_gas", "Blood_Gas", "blood  gas", " blood gas ", "blood_gas_0"],
    ["table", "default", "variable", "probability", "network", "type", "discrete", "Property"],
    ["table1", "stable.e", "default-1", "my variable", "probability_of", "tabletable2", "e"],
    ["7", "v7", "s7", "07", "-1", "+1", "1.5", "1e3", "1e", "3rd", "."],
    ['say "a"', "it's", "back\\", "a,b", "(0, 1]", "{x}", "a;b", "a|b", "[2]", "a=b", "*"],
    ["体温", "血圧", "année", "annee", "Ünï", "😀", "50%", "%41", "why?", "a-b"],
    ["<5", ">=7.5", "+", "-", "a//b", "/*c*/", "two\nlines", "tab\tbed", "}\n"],
]


@pytest.mark.parametrize("names", AWKWARD)
def test_a_converted_model_opens_whatever_its_names(tmp_path, names):
    nodes = networks.random_network(0, [3] * len(names), names, [*names, ""])
    write_uai(nodes, tmp_path / "model.uai")
    variables = [{"name": node.name, "states": node.states} for node in nodes]
    (tmp_path / "model.uai.names").write_text(json.dumps({"variables": variables}))
    back = assert_both_tools_open(tmp_path / "model.uai")
    assert [{"name": name, "states": list(states)} for name, states in back.items()] == variables


@pytest.mark.parametrize("separator", [",", "\t", " "])
@pytest.mark.parametrize("columns", [1, 3])
def test_every_row_of_a_frame_is_answered(tmp_path, columns, separator):
    nodes = networks.random_network(0, [2] * 4)
    pyagrum.saveBN(networks.in_agrum(nodes), str(tmp_path / "model.bif"))
    cells = np.random.default_rng(0).choice(["s0", "s1", None, None], (60, columns))
    frame = pd.DataFrame(cells, columns=names_of(nodes)[:columns])
    frame.to_csv(tmp_path / "cases.csv", index=False, sep=separator)
    out = solver.run(
        "solve", tmp_path / "model.bif", "--task=pr", "--cases", tmp_path / "cases.csv"
    )
    is_certain = [abs(float(row["ln_value"])) < 1e-9 for row in csv.DictReader(io.StringIO(out))]
    assert is_certain == frame.isna().all(axis=1).tolist()

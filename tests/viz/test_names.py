from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from reading import titles

from tinygrad_lite import Value, draw


@dataclass
class Model:
    weights: list


class Pair(NamedTuple):
    first: Value
    second: float


CONTAINERS = {
    "W[1][0]": lambda v: {"W": [[1.0], (v,)]},
    "p.layers[0].b": lambda v: {"p": {"layers": [{"b": v}]}},
    "W[0][1]": lambda v: {"W": np.array([[2.0, v]]), "data": np.zeros((3, 3))},
    "m.weights[0]": lambda v: {"m": Model([v]), "np": np, "Model": Model},
    "weights[0]": lambda v: Model([v]),
    "pair.first": lambda v: {"pair": Pair(v, 1.0)},
    "params[0]": lambda v: [v],
    "own": lambda v: {"all": [v], "own": v},
    "v1": lambda v: {"_private": v},
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_names_reach_into_containers(name):
    v = Value(1)
    assert titles(draw(v, names=CONTAINERS[name](v))) == [name]


def test_a_container_that_holds_itself_is_searched_once():
    things = [Value(1)]
    things += [things] * 50
    assert titles(draw(things[0], names={"things": things})) == ["things[0]"]


def test_other_names_are_refused():
    with pytest.raises(TypeError, match=r"names must be a dict such as locals\(\)"):
        draw(Value(1), names="x")

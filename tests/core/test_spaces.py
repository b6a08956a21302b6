import json

import numpy as np
import pytest
from gymnasium import spaces

from rlzoo.core.files import to_json
from rlzoo.core.spaces import codec, describe_space, rebuild_space

FINITE = [
    spaces.Discrete(3, start=10),
    spaces.MultiDiscrete([[2, 3], [1, 2]], start=[[0, -1], [4, 0]]),
    spaces.MultiBinary(3),
    spaces.Tuple([spaces.Discrete(2), spaces.Tuple([spaces.Discrete(3, start=-1)])]),
    spaces.Dict(b=spaces.Discrete(2), a=spaces.MultiBinary(2)),
]


@pytest.mark.parametrize("space", FINITE, ids=str)
def test_members_are_numbered_one_to_one(space):
    coder = codec(space, "observation")
    members = [coder.decode(code) for code in range(coder.size)]
    assert all(member in space for member in members)
    assert [coder.encode(member) for member in members] == list(range(coder.size))
    for stranger in (99, "up", 0.5, None, (9, 9, 9, 9)):
        with pytest.raises(ValueError, match="observation must be in"):
            coder.encode(stranger)


@pytest.mark.parametrize("space", [*FINITE, spaces.Box(-np.inf, 1, (2, 2))], ids=str)
def test_a_space_survives_json(space):
    assert rebuild_space(json.loads(to_json(describe_space(space)))) == space

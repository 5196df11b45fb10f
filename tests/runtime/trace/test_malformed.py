"""Stored text that has a right checksum, but that no Edgewise wrote."""

from types import SimpleNamespace

import pytest

from edgewise.errors import StoreError
from edgewise.trace.patches import SET
from edgewise.trace.values import Value


@pytest.mark.parametrize(
    "text",
    [
        b'{"$": 4, "class": 4}',
        b'{"$": "uuid", "v": 1}',
        b'{"$": "bytes", "v": [0, 200]}',
        b'{"$": "fraction", "v": ["1e999999999"]}',
    ],
)
def test_a_malformed_value_is_called_damaged(text):
    value = Value(SimpleNamespace(data=lambda rows: {1: text}), 1, (SET, 0, len(text)))
    with pytest.raises(StoreError, match="damaged"):
        value.restore()

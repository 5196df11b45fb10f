import pytest

from edgewise.errors import StoreError
from edgewise.trace.address import absolute, without_password


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("postgresql://me:s3cret@db:5432/runs", "postgresql://me@db:5432/runs"),
        ("postgres://me:s3?cr:et@db/runs", "postgres://me@db/runs"),
        ("postgresql://db/runs?password=s3cret&user=me", "postgresql://db/runs?user=me"),
        ("postgresql:///runs?sslpassword=s3cret", "postgresql:///runs"),
        ("my runs.db", "my runs.db"),
    ],
)
def test_a_store_is_shown_without_its_password(address, shown):
    assert without_password(address) == shown


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:s3@cret@db/runs",
        "postgresql://me:s3/cret@db/runs",
        "postgresql+psycopg://me:s3cret@db/runs",
        "host=db password=s3cret",
    ],
)
def test_what_is_neither_a_url_nor_a_path_is_refused_without_being_repeated(address):
    with pytest.raises(StoreError, match="postgresql://USER") as refusal:
        absolute(address)
    assert "cret" not in str(refusal.value)

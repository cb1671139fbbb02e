import pytest

from support.provider import Provider


@pytest.fixture
def provider():
    with Provider() as provider:
        yield provider

import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes, exactly as given, and returns the path."""

    def save(content, name="pairs.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save

"""Optional dependencies, with an error that says how to install them."""

from importlib.util import find_spec


def require(extra: str, *packages: str) -> None:
    """Raise ImportError, with the install command, unless all of `packages` are installed."""
    for package in packages:
        if find_spec(package) is None:
            raise ImportError(
                f'this part of wordsaw needs {package}. Install it with: pip install "wordsaw[{extra}]"',
                name=package,
            )

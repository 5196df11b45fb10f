"""Starts the child, or pytest. It is run by path, in an interpreter that need not have Edgewise."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def boot() -> None:
    # Python puts a script's folder first on the path, where our modules would hide the user's.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(HERE)]
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Edgewise needs Python 3.11 or later; this is {sys.version.split()[0]}.")

    from importlib.util import module_from_spec, spec_from_file_location

    spec = spec_from_file_location("edgewise", os.path.join(os.path.dirname(HERE), "__init__.py"))
    assert spec and spec.loader
    sys.modules["edgewise"] = package = module_from_spec(spec)
    spec.loader.exec_module(package)

    if sys.argv[1:2] == ["pytest"]:
        sys.exit(run_pytest(sys.argv[2:]))

    from edgewise.host.child import main

    main()


def run_pytest(arguments: list[str]) -> int:
    try:
        import pytest
    except ModuleNotFoundError as error:
        from edgewise.host.failures import describe

        sys.exit(f"Error: {describe(error).message}")
    sys.path.insert(0, os.getcwd())
    # Or pytest warns that it is too late to rewrite our asserts, which -W error makes fatal.
    sys.modules["edgewise"].__doc__ = "PYTEST_DONT_REWRITE"
    return pytest.main(["-p", "edgewise.testing.plugin", *arguments])


if __name__ == "__main__":
    boot()

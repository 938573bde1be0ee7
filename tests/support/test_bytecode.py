import pytest

from tinygrad_lite.support.bytecode import is_library


@pytest.mark.parametrize(("package", "expected"), [("installed", True), ("mine", False)])
def test_a_package_is_a_library_wherever_pip_put_it(package, expected, folder):
    (folder / "installed-1.0.dist-info").mkdir()
    module = {"__name__": f"{package}.core", "__file__": str(folder / package / "core.py")}
    assert is_library(module) is expected

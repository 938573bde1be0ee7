import pytest


@pytest.fixture
def forget_code():
    """Empties the caches of machine code, for a test that changes how it is made."""
    from tinygrad_lite.compiler.native import descent, runtime

    def forget():
        for cache in (runtime._call_kernel, runtime._map_kernel, descent._code):
            cache.cache_clear()

    forget()
    yield forget
    forget()

"""A fixture that runs a test on every kernel."""

import pytest

from pairlens import _core


@pytest.fixture(scope="module", params=_core.kernels())
def kernel(request):
    """Force each kernel that this build can run here; .ci/run emulates the others."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAIRLENS_KERNEL", request.param)
        assert _core.kernel() == request.param
        yield request.param

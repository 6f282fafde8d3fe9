# SPDX-License-Identifier: GPL-2.0-only

import pytest
from made_up import Pi, System


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


@pytest.fixture
def pi(tmp_path):
    return Pi(tmp_path)

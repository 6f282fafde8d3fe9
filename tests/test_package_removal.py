# SPDX-License-Identifier: GPL-2.0-only
"""The package with the converter stays while a root's conversion needs it."""

from common.host import TOP, run


def test_only_its_removal_during_a_conversion_is_refused(tmp_path):
    def status(action):
        return run(
            "sh", TOP / "debian/mystrium-tools.prerm", action, DPKG_ROOT=str(tmp_path)
        ).returncode

    assert status("remove") == 0
    (tmp_path / "etc/mystrium").mkdir(parents=True)
    (tmp_path / "etc/mystrium/convert-root").touch()
    assert (status("remove"), status("upgrade")) == (1, 0)

# SPDX-License-Identifier: GPL-2.0-only
"""The life of one system whose root is on Mystrium."""

import shutil

import pytest
from debian_system import System
from trees import MODULES, copy_tree, later_tree, make_debs, substitute

from common.host import output
from manual import PRELUDE, system_block
from story import Story

pytestmark = pytest.mark.deep
story = Story()

APT = "apt-get -qy --no-install-recommends"
WARNING = "********** A disk will open only in standby, which is slower. **********"
STILL_NEEDED = "a disk may not open without it:\n    root, on /dev/vda, needs it"
ESSENTIAL = {"mystrium", "mystrium_selftest"}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    directory = tmp_path_factory.mktemp("system")
    yield System(directory)
    shutil.rmtree(directory)


def offer(system, tree):
    """Build the tree's packages, and return their names in the system."""
    debs = make_debs(tree, "noopt noautodbgsym parallel=2")
    output("cp", *debs, system.root / "root")
    return " ".join(f"/root/{deb.name}" for deb in debs)


def current_modules(system, series):
    """The hashes of the essential modules, having made sure that the initramfs has the same."""
    kernel = system.kernel(series)
    installed, packed = system.installed_modules(kernel), system.initramfs_modules(kernel)
    assert packed.keys() >= ESSENTIAL and packed.items() <= installed.items()
    return {name: packed[name] for name in ESSENTIAL}


def assert_boots(system, series, script=""):
    kernel = system.kernel(series)
    report = system.boot(
        kernel,
        f"uname -r; findmnt -no SOURCE /; cryptsetup status root; mystrium-check\n{script}",
    )
    assert {kernel, "/dev/mapper/root"} <= set(report.splitlines())
    assert "LUKS2" in report and "xymmer-mystrium-plain64" in report and "avx2" in report
    return report


@story.step
def the_packages_put_every_algorithm_in_the_initramfs(system, tmp_path):
    system.output("grep -x MODULES=most /etc/initramfs-tools/initramfs.conf")
    debs = offer(system, copy_tree(tmp_path / "tree"))  # the sandbox has no debhelper
    make = f'make() {{ [ "$*" = deb ] && mkdir build && mv {debs} build; }}'
    system.output(f"cd /root; {make}{PRELUDE}" + system_block("deb"))
    assert system.initramfs_modules(system.kernel("6.1")).keys() == MODULES


@story.step
def it_boots_from_a_mystrium_root(system):
    system.encrypt_root()
    system.output("mystrium-check")
    assert_boots(system, "6.1")


@story.step
def a_failed_upgrade_never_leaves_the_initramfs_without_the_modules(system, tmp_path):
    # From here on the smallest initramfs, which is made far sooner.
    system.output("""
        echo MODULES=list >/etc/initramfs-tools/conf.d/modules
        printf '%s\\n' virtio_pci virtio_blk ext4 >/etc/initramfs-tools/modules
    """)
    before = current_modules(system, "6.1")
    tree = later_tree(tmp_path / "tree", "98")
    substitute(tree / "mystrium_glue.c", r"\A", "#error planted\n")
    system.output(f"dpkg --unpack {offer(system, tree)}; update-initramfs -u")
    assert current_modules(system, "6.1") == before
    process = system.run("dpkg --configure -a")
    assert process.returncode and "The build for Linux" in process.stdout
    system.output("update-initramfs -u")
    assert current_modules(system, "6.1") == before


@story.step
def a_good_upgrade_mends_that(system, tmp_path):
    before = current_modules(system, "6.1")
    system.output(f"{APT} install {offer(system, later_tree(tmp_path / 'tree', '99'))}")
    assert current_modules(system, "6.1")["mystrium"] != before["mystrium"]
    assert system.installed_modules(system.kernel("6.1")).keys() == ESSENTIAL


@story.step
def a_second_kernel_without_headers_makes_apt_warn(system):
    printed = system.output(f"{APT} install linux-image-6.12-cloud-amd64")
    assert WARNING in printed and f"linux-headers-{system.kernel('6.12')}" in printed
    printed = system.output("/var/lib/dpkg/info/mystrium-dkms.postinst configure")
    assert f"apt install linux-headers-{system.kernel('6.12')}" in printed


@story.step
def late_headers_rebuild_its_initramfs(system):
    assert WARNING not in system.output(f"{APT} install linux-headers-6.12-cloud-amd64")
    current_modules(system, "6.12")
    system.output("mystrium-check")


@story.step
def a_failed_dkms_build_makes_apt_warn(system):
    kernel, glue = system.kernel("6.12"), "/usr/src/mystrium-99/mystrium_glue.c"
    system.output(f"sed -i '1i #error planted' {glue}; dkms remove mystrium/99 -k {kernel}")
    printed = system.run(f"{APT} install --reinstall linux-image-{kernel}").stdout
    assert "Bad return status for module build" in printed and WARNING in printed
    assert WARNING not in system.output(f"sed -i 1d {glue}; {APT} install")
    system.output("mystrium-check")


@story.step
def an_upgrade_rebuilds_every_initramfs(system, tmp_path):
    before = {series: current_modules(system, series) for series in ("6.1", "6.12")}
    debs = offer(system, later_tree(tmp_path / "tree", "100"))
    assert WARNING not in system.output(f"{APT} install {debs}")
    for series, modules in before.items():
        assert current_modules(system, series)["mystrium"] != modules["mystrium"]


@story.step
def the_second_kernel_boots(system):
    system.encrypt_root()
    assert_boots(system, "6.12")


@story.step
def modules_dep_has_the_modules_too(system):
    # MODULES=dep looks at the hardware, which the sandbox hides.
    script = """
        echo MODULES=dep >/etc/initramfs-tools/conf.d/modules
        mount -t tmpfs none /var/tmp
        mkinitramfs -o /var/tmp/initrd
        lsinitramfs /var/tmp/initrd | grep mystrium
    """
    report = system.boot(system.kernel("6.12"), script)
    assert all(f"updates/dkms/{module}.ko" in report for module in ESSENTIAL)


@story.step
def removal_must_be_forced_and_spares_the_initramfs(system):
    system.output(f"{APT} purge 'libmystrium*'")
    purge = f"{APT} purge mystrium-dkms mystrium-tools"
    process = system.run(purge)
    assert process.returncode and STILL_NEEDED in process.stdout
    current_modules(system, "6.12")
    system.output("mystrium check")
    assert STILL_NEEDED in system.output(f"MYSTRIUM_FORCE=1 {purge}")
    assert system.installed_modules(system.kernel("6.12")) == {}
    assert system.initramfs_modules(system.kernel("6.12")).keys() == ESSENTIAL


@story.step
def make_install_from_a_clone_boots_with_dracut(system):
    system.output(f"{APT} purge 'linux-image-{system.kernel('6.1')}'")
    system.output(f"{APT} install dracut")
    assert system.initramfs_modules(system.kernel("6.12")) == {}
    later_tree(system.root / "root/origin", "101")
    system.output(f"""{PRELUDE}
        cd /root/origin; git init -q; git add .
        git -c user.name=test -c user.email=test@localhost commit -qm test
        git clone -q file:///root/origin /root/clone; cd /root/clone
        {system_block("make-install")}
        mystrium-check
    """)
    current_modules(system, "6.12")
    assert "dracut-initqueue" in assert_boots(system, "6.12", "journalctl -b | grep dracut")


@story.step
def make_uninstall_must_be_forced_and_leaves_nothing(system):
    process = system.run("make -C /root/clone uninstall")
    assert process.returncode and STILL_NEEDED in process.stdout
    system.output("mystrium check; MYSTRIUM_FORCE=1 make -C /root/clone uninstall")
    assert system.output("find /etc /usr /var/lib/dkms -name '*mystrium*'") == ""


@story.each_step()
def test_life(system, step, tmp_path_factory):
    story.play(step, system, tmp_path_factory)

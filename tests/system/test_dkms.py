# SPDX-License-Identifier: GPL-2.0-only
"""Installing on a system that is not as it came."""

import shutil

import pytest
from debian_system import System
from trees import MODULES, SWITCHES, copy_tree, make_debs

from common.host import output
from manual import PRELUDE, system_block
from story import Story

pytestmark = pytest.mark.deep
story = Story()

APT = "apt-get -qy --no-install-recommends"
FORCE = "MYSTRIUM_FORCE=1"
OLD = "5.10.0-33-amd64"
ESSENTIAL = {"mystrium", "mystrium_selftest"}
CHOSEN = ESSENTIAL | {"chaskey_mac"}


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    directory = tmp_path_factory.mktemp("system")
    system = System(directory)
    output("cp", *make_debs(copy_tree(system.root / "root/tree"), "noopt"), system.root / "root")
    system.output(f"""
        echo MODULES=list >/etc/initramfs-tools/conf.d/modules
        echo data /dev/vda /dev/urandom plain,cipher=xymmer-mystrium-plain64,size=256 >/etc/crypttab
        touch /dev/vda
        mkdir -p /lib/modules/{OLD}/kernel /lib/modules/{OLD}/build/include
        touch /lib/modules/{OLD}/build/Makefile
    """)
    yield system
    shutil.rmtree(directory)


def assert_modules(system, series, modules):
    kernel = system.kernel(series)
    assert system.installed_modules(kernel).keys() == modules
    assert system.initramfs_modules(kernel).keys() == modules


@story.step
def the_package_configures_beside_an_old_kernel_and_leaves_modules_out(system):
    settings = "".join(f"{SWITCHES[module]}=n\n" for module in MODULES - CHOSEN)
    (system.root / "etc/mystrium.conf").write_text(settings)
    printed = system.output(f"{APT} install /root/mystrium-*.deb")
    assert f"Linux {OLD}, which is older than 6.1" in printed and "mystrium: WARNING" not in printed
    assert_modules(system, "6.1", CHOSEN)
    system.output(PRELUDE + system_block("check"))


@story.step
def dkms_itself_passes_over_the_old_kernel(system):
    assert (
        system.run(
            f"dkms install mystrium/$(ls /usr/src | sed -n s/mystrium-//p) -k {OLD}"
        ).returncode
        == 77
    )


@story.step
def a_new_kernel_gets_the_same_modules(system):
    system.output(f"{APT} install linux-headers-6.12-cloud-amd64 linux-image-6.12-cloud-amd64")
    assert_modules(system, "6.12", CHOSEN)
    system.output(f"{APT} purge 'linux-*-6.12*'")


@story.step
def reconfiguring_takes_a_module_away(system):
    system.output(
        "echo CONFIG_CRYPTO_CHASKEY=n >>/etc/mystrium.conf; dpkg-reconfigure mystrium-dkms"
    )
    assert_modules(system, "6.1", ESSENTIAL)
    system.output("mv /etc/crypttab /root")  # or the removal is refused
    system.output(PRELUDE + system_block("remove"))
    assert system.installed_modules(system.kernel("6.1")) == {}
    system.output(f"{APT} purge mystrium-dkms mystrium-tools; mv /root/crypttab /etc")
    assert system.output("find /usr /var/lib/dkms -name '*mystrium*'") == ""


@story.step
def an_update_that_does_nothing_is_no_success(system):
    fix = f"update-initramfs -c -k {system.kernel('6.1')}"
    system.output(f"{fix}; echo update_initramfs=no >/etc/initramfs-tools/update-initramfs.conf")
    process = system.run(f"{APT} install /root/mystrium-*.deb")
    assert process.returncode and "was not rebuilt" in process.stdout and fix in process.stdout
    assert system.run("dpkg --configure -a").returncode
    system.output(f"{fix}; dpkg --configure -a")
    assert_modules(system, "6.1", ESSENTIAL)


@story.step
def an_image_with_older_modules_is_no_success(system):
    process = system.run(f"{APT} reinstall /root/mystrium-dkms*.deb")
    assert process.returncode and "modules of an earlier installation" in process.stdout
    system.output(f"update-initramfs -c -k {system.kernel('6.1')}; dpkg --configure -a")


@story.step
def a_mistake_in_the_switches_costs_no_module(system):
    system.output("cp /etc/mystrium.conf /root; echo GIMLI=n >>/etc/mystrium.conf")
    assert system.run("dpkg-reconfigure mystrium-dkms").returncode
    assert system.installed_modules(system.kernel("6.1")).keys() == MODULES
    system.output("cp /root/mystrium.conf /etc")


@story.step
def make_install_brings_a_module_back_with_dracut(system):
    system.output(f"{FORCE} {APT} purge mystrium-dkms mystrium-tools; {APT} install dracut")
    assert "mystrium: WARNING" not in system.output(
        "make -C /root/tree install CONFIG_CRYPTO_GIMLI=m"
    )
    assert_modules(system, "6.1", ESSENTIAL | {"gimli"})


@story.step
def a_module_that_a_volume_needs_is_not_left_out(system):
    system.output("echo sealed /dev/vda none plain,cipher=gimli-random >>/etc/crypttab")
    process = system.run("make -C /root/tree install CONFIG_CRYPTO_GIMLI=n")
    assert process.returncode and "the volume sealed needs gimli-random" in process.stdout
    assert "GIMLI" not in (system.root / "etc/mystrium.conf").read_text()
    assert_modules(system, "6.1", ESSENTIAL | {"gimli"})


@story.step
def make_uninstall_forgets_the_choice(system):
    system.output(f"{FORCE} make -C /root/tree uninstall")
    assert system.output("find /etc /usr /var/lib/dkms -name '*mystrium*'") == ""


@story.each_step()
def test_life(system, step, tmp_path_factory):
    story.play(step, system, tmp_path_factory)

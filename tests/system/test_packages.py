# SPDX-License-Identifier: GPL-2.0-only
"""What `make deb` and `make install` deliver. Nothing is installed on the host."""

import re
import runpy
from pathlib import Path

import pytest
from trees import ALL_MODULES, MODULES, SWITCHES, copy_tree, make_debs

from common.host import TOP, output, run
from common.targets import GUEST
from mystrium_tools import VERSION, ciphers
from mystrium_tools.base.errors import Failure
from mystrium_tools.dkms import switches
from mystrium_tools.verdict.volumes import Volume

HOOKS = [
    "usr/share/initramfs-tools/hooks/mystrium",
    "usr/lib/dracut/modules.d/90mystrium/module-setup.sh",
]
PACKAGES = {"mystrium-dkms", "mystrium-tools", "libmystrium1", "libmystrium-dev"}
APT_SNIPPET = "etc/apt/apt.conf.d/99mystrium"


def graft_sources(top):
    """Those from which the tests of scripts/graft build a kernel."""
    return runpy.run_path(str(TOP / "scripts/graft"))["sources"](top)


def files(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return copy_tree(tmp_path_factory.mktemp("packages") / "tree")


@pytest.fixture(scope="module")
def debs(tree):
    return make_debs(tree)


@pytest.fixture(scope="module")
def unpacked(debs, tmp_path_factory):
    root = tmp_path_factory.mktemp("unpacked")
    for deb in debs:
        output("dpkg-deb", "-x", deb, root)
    return root


@pytest.fixture(scope="module")
def source(unpacked):
    (directory,) = unpacked.glob("usr/src/*")
    return directory


def dkms_conf(source, expression):
    return output("bash", "-c", f'. "$0/dkms.conf"; echo "{expression}"', source).split()


def staged_modules(root):
    """Those that DKMS expects, having made sure that its command leaves out just the others."""
    (source,) = root.glob("usr/src/*")
    modules = dkms_conf(source, "${BUILT_MODULE_NAME[*]}")
    assert dkms_conf(source, "${!DEST_MODULE_LOCATION[*]}") == [*map(str, range(len(modules)))]
    off = {word for word in dkms_conf(source, "${MAKE[0]}") if word.endswith("=n")}
    assert off == {f"{SWITCHES[module]}=n" for module in ALL_MODULES - set(modules)}
    return set(modules)


def test_lintian_is_clean(debs):
    assert {deb.name.split("_")[0] for deb in debs} == PACKAGES
    process = run("lintian", "--allow-root", "--pedantic", "--display-info", *debs)
    assert (process.returncode, process.stdout) == (0, "")


def test_each_tool_runs_and_has_a_manual_page(unpacked):
    tools = list(unpacked.glob("usr/*bin/*"))
    names = ("bench", "check", "convert", "fallback", "mount", "open", "rescue")
    assert {tool.name for tool in tools} == {"mystrium", *(f"mystrium-{name}" for name in names)}
    for name in (*names, "status"):
        assert output(unpacked / "usr/bin/mystrium", name, "--version").startswith("mystrium 1.")
        assert "--debug" in output(unpacked / "usr/bin/mystrium", name, "-h")
        assert (unpacked / f"usr/share/man/man8/mystrium-{name}.8.gz").exists()
    for tool in tools:
        assert tool.name in output(tool, "--help")
        assert (unpacked / f"usr/share/man/man8/{tool.name}.8.gz").exists()


def test_mkinitcpio_is_told_of_every_module(tree, tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/mkinitcpio.conf").touch()
    output("make", "install", f"DESTDIR={tmp_path}", cwd=tree)
    script = 'MODULES=(ext4); . etc/mkinitcpio.conf.d/mystrium.conf; echo "${MODULES[*]}"'
    listed = output("bash", "-c", script, cwd=tmp_path).split()
    assert set(listed) == {"ext4", "dm-integrity?", *(f"{module}?" for module in MODULES)}


def test_dkms_and_the_hooks_know_every_module(debs, unpacked, source):
    assert source.name == f"mystrium-{VERSION}"
    assert source.name == "mystrium-" + output("dpkg-deb", "-f", debs[0], "Version").strip()
    listed = output("bash", "-c", '. ./dkms.conf; echo "${BUILT_MODULE_NAME[*]}"', cwd=source)
    assert set(listed.split()) == MODULES
    for hook in HOOKS:
        assert listed.strip() in (unpacked / hook).read_text()


def test_the_dkms_source_is_all_that_kbuild_needs(source):
    assert files(source) >= {str(path) for path in graft_sources(TOP)} - {"Kconfig"}


@pytest.mark.parametrize("arch, wanted", [("armhf", "arm"), ("arm64", "arm64"), ("amd64", "x86")])
def test_dkms_builds_for_the_architecture_of_the_target_kernel(source, arch, wanted):
    headers = output(GUEST, "headers", arch, "6.12").splitlines()[-1]
    script = ". ./dkms.conf; ${MAKE[0]} MAKE=echo"
    command = output("bash", "-c", script, cwd=source, kernel_source_dir=headers, arch="aarch64")
    assert f" ARCH={wanted} modules" in command


def test_nothing_changes_a_sysctl(debs, unpacked, source, tmp_path):
    (rules,) = (name for name in files(unpacked) if re.search("sysctl|modprobe.d|udev", name))
    assert re.findall(r"(\S+?)(?:\+|:|(?<![=!]))=\"", (unpacked / rules).read_text()) == [
        "ENV{SYSTEMD_WANTS}"
    ]
    output("dpkg-deb", "-e", debs[0], tmp_path)
    scripts = [unpacked / name for name in [*HOOKS, APT_SNIPPET]]
    scripts += filter(Path.is_file, TOP.glob("packaging/**/*"))
    for script in [*scripts, *tmp_path.glob("p*"), source / "dkms.conf"]:
        assert not re.search("sysctl|/proc/sys", script.read_text())


@pytest.mark.parametrize("status", [0, 1, 2, None])
def test_the_apt_hook_warns_but_never_fails(unpacked, tmp_path, status):
    check = tmp_path / "check"
    if status is not None:
        check.write_text(f"#!/bin/sh\necho $@\nexit {status}\n")
        check.chmod(0o755)
    dump = ["apt-config", "-c", unpacked / APT_SNIPPET, "dump", "--format", "%v%n"]
    hook = output(*dump, "DPkg::Post-Invoke").splitlines()[-1]
    assert "/usr/bin/mystrium check" in hook
    printed = output("sh", "-c", hook.replace("/usr/bin/mystrium", str(check)))
    assert printed == ("" if status is None else "check --quiet\n")


def test_make_install_gives_what_the_packages_do_and_uninstall_takes_it_away(tree, unpacked):
    root = tree / "build/root"
    old = root / "usr/src/mystrium-0.9/packaging/lifecycle"
    old.parent.mkdir(parents=True)
    old.touch()
    output("make", "install", f"DESTDIR={root}", "PREFIX=/opt", cwd=tree)
    assert "/opt/bin/mystrium check" in (root / APT_SNIPPET).read_text()
    packaged = {
        name.removesuffix(".gz").replace("x86_64-linux-gnu/", "") for name in files(unpacked)
    }
    packaged -= {name for name in packaged if "/doc/" in name or "/lintian/" in name}
    assert {name.replace("opt/", "usr/") for name in files(root)} == packaged
    output("make", "uninstall", f"DESTDIR={root}", "PREFIX=/opt", cwd=tree)
    assert not list(root.rglob("*mystrium*"))


def test_dkms_passes_over_old_kernels(source):
    (pattern,) = dkms_conf(source, "$BUILD_EXCLUSIVE_KERNEL")
    old = ["4.19.0-27-amd64", "5.10.0-33-armmp", "5.15.84-v7l+", "6.0.0-6-arm64"]
    new = ["6.1.0-rpi7-rpi-v8", "6.10.3", "6.18.34+rpt-rpi-v8", "7.0.1", "10.0"]
    assert [release for release in old + new if re.search(pattern, release)] == new


@pytest.mark.parametrize("module", sorted(MODULES - {"mystrium", "mystrium_selftest"}))
def test_a_module_stays_left_out_until_it_is_asked_for(tree, tmp_path, module):
    install = ["make", "install", f"DESTDIR={tmp_path}"]
    output(*install, f"{SWITCHES[module]}=n", cwd=tree)
    assert staged_modules(tmp_path) == MODULES - {module}
    output(*install, cwd=tree)
    assert staged_modules(tmp_path) == MODULES - {module}
    output(*install, f"{SWITCHES[module]}=m", cwd=tree)
    assert staged_modules(tmp_path) == MODULES


def test_switches_as_people_write_them(tmp_path):
    settings = tmp_path / "mystrium.conf"
    settings.write_text('\ufeffconfig_crypto_gimli = "N"\r\n\r\n# a\nCONFIG_CRYPTO_CRYPTMT3=n # b')
    printed = output(TOP / "tools/mystrium", "hook", "left-out", settings, DESTDIR=str(tmp_path))
    assert printed == "CONFIG_CRYPTO_GIMLI=n\nCONFIG_CRYPTO_CRYPTMT3=n\n"


def test_the_table_of_ciphers_has_kbuilds_modules_and_switches():
    optional = MODULES - set(ciphers.ESSENTIAL_MODULES)
    assert {SWITCHES[module]: module for module in optional} == switches.OPTIONAL


def test_what_a_volume_with_tags_lets_go():
    volumes = [Volume("data", None, ["xymmer-sanse-plain64", "aead"])]
    switches.refuse_if_needed("CONFIG_CRYPTO_XYMMER", volumes)
    with pytest.raises(Failure, match="would not open with CONFIG_CRYPTO_SANSE=n"):
        switches.refuse_if_needed("CONFIG_CRYPTO_SANSE", volumes)


@pytest.mark.parametrize("switch", ["GIMLI=no", "MYSTRIUM=n"])
def test_a_bad_switch_installs_nothing(tree, tmp_path, switch):
    process = run("make", "install", f"DESTDIR={tmp_path}", f"CONFIG_CRYPTO_{switch}", cwd=tree)
    assert process.returncode and f"cannot install with 'CONFIG_CRYPTO_{switch}'" in process.stdout
    assert not files(tmp_path)


def test_make_deb_does_not_ignore_a_switch_silently(tree):
    assert "/etc/mystrium.conf" in output("make", "-n", "deb", "CONFIG_CRYPTO_GIMLI=n", cwd=tree)


def test_a_kernel_builder_s_variables_do_no_harm(tree, tmp_path):
    variables = {f"CONFIG_CRYPTO_{name}": "y" for name in ("AES", "GIMLI", "MYSTRIUM_TEST")}
    output("make", "install", f"DESTDIR={tmp_path}", cwd=tree, **variables)
    assert staged_modules(tmp_path) == MODULES

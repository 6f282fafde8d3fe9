# SPDX-License-Identifier: GPL-2.0-only
"""`make kit`: each pair runs with nothing beside it, in a guest that has no module of ours."""

import os

import pytest
from trees import copy_tree, make_debs

from common.host import output, run
from common.targets import GUEST, Target
from frozen import FROZEN

pytestmark = pytest.mark.deep


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return copy_tree(tmp_path_factory.mktemp("kit") / "tree")


@pytest.fixture(scope="module")
def kit(tree):
    """CPUS in the environment picks some, as for make."""
    output("make", "kit", f"CPUS={os.environ.get('CPUS', '')}", cwd=tree)
    return tree / "build/kit"


def contents(folder):
    return {
        path.relative_to(folder): (path.read_bytes(), os.access(path, os.X_OK))
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_the_package_has_the_kit_and_passes_lintian(tree, kit, tmp_path):
    (deb,) = (deb for deb in make_debs(tree) if deb.name.startswith("mystrium-kit_"))
    output("dpkg-deb", "-x", deb, tmp_path)
    assert contents(tmp_path / "usr/share/mystrium/kit") == contents(kit)
    process = run("lintian", "--allow-root", "--pedantic", "--display-info", deb)
    assert (process.returncode, process.stdout) == (0, "")


def test_a_kit_of_another_version_is_not_packaged(tmp_path):
    tree = copy_tree(tmp_path / "tree")
    (tree / "build/kit/licences").mkdir(parents=True)
    (tree / "build/kit/licences/versions.txt").write_text("mystrium 0.9\n")
    process = run("make", "deb", cwd=tree)
    assert process.returncode and "make kit deb" in process.stdout


def test_it_explains_itself(kit):
    assert len((kit / "README.txt").read_text().splitlines()) <= 60
    notices = {path.stem for path in kit.glob("licences/*")}
    assert {"mystrium", "cryptsetup", "libc6", "libfuse3-3", "libssl3", "versions"} <= notices


@pytest.mark.parametrize(
    "cpu, target",
    [
        ("x86-64", Target("amd64")),
        ("arm64", Target("arm64")),
        ("armv6", Target("armhf")),
        ("armv6", Target("armel", "6.1")),
    ],
    ids=str,
)
def test_it_opens_the_frozen_volumes(kit, cpu, target, tmp_path):
    script = [
        "set -e; sha256sum -c SHA256SUMS; chmod +x mystrium-*; modprobe fuse",
        "! modprobe mystrium || exit; mkdir dev; mknod dev/fuse c 10 229; mknod dev/null c 1 3",
        "mknod dev/urandom c 1 9; mknod dev/random c 1 8",
    ]
    for n, frozen in enumerate(FROZEN):
        (tmp_path / f"{n}.img").write_bytes(frozen.image())
        unlock = f"echo '{frozen.passphrase}' | chroot ."
        script += [
            f"echo rescued {n} $({unlock} /mystrium-rescue {n}.img - | sha256sum)",
            f"{unlock} /mystrium-mount {n}.img plain{n}",
            f"echo mounted {n} $(sha256sum <plain{n}); umount plain{n}",
        ]
    # A block device, of which the far end is past 32 bits, is written and read.
    script += [
        "modprobe loop; cp 0.img large; truncate -s 5G large; loop=$(losetup -f)",
        "losetup $loop large; cp -a $loop dev/disk",
        f"unlock() {{ echo '{FROZEN[0].passphrase}' | chroot . /mystrium-mount \"$@\" far; }}",
        "hide() { umount far; while pidof mystrium-mount; do sleep 1; done; }",
        "while pidof mystrium-mount; do sleep 1; done; unlock --write dev/disk",
        "echo written | dd of=far bs=1000 seek=5000000 conv=notrunc,fsync; hide",
        "losetup -d $loop; unlock large",
        "echo far: $(dd if=far bs=1000 skip=5000000 count=1 | head -c 7); hide; sleep 1",
    ]
    (tmp_path / "script").write_text("\n".join(script))
    (tmp_path / "no-modules").mkdir()
    files = tmp_path / "script", *tmp_path.glob("*.img"), *(kit / cpu).iterdir()
    console = output(GUEST, "run", target.arch, target.kernel, tmp_path / "no-modules", *files)
    assert "far: written" in console
    for n, frozen in enumerate(FROZEN):
        for way in "rescued", "mounted":
            assert f"{way} {n} {frozen.plaintext_sha256}" in console

# SPDX-License-Identifier: GPL-2.0-only
"""Whether the image that boots can use each key of mystrium key."""

import base64
import gzip
import json

import pytest
from made_up import LINE, MODULES, NEW, OLD, cpio

from common.host import pipe
from mystrium_tools import keys
from mystrium_tools.base.errors import Failure
from mystrium_tools.host import crypttab
from mystrium_tools.host.system import System
from mystrium_tools.image import guest
from mystrium_tools.keys import tang

SETTINGS = {"clevis": {"pin": "tang", "tang": {"url": "http://tang.test", "adv": {"keys": []}}}}
PROTECTED = base64.urlsafe_b64encode(json.dumps(SETTINGS).encode()).decode().rstrip("=")
TANG = {"type": "clevis", "jwe": {"protected": PROTECTED}}
STICK = {"type": "mystrium-usb", "stick_uuid": "AB-12", "stick_file": "mystrium-1.key"}
WITH_SCRIPT = LINE.replace("luks", "luks,keyscript=mystrium-usb")
CLEVIS = "clevis-decrypt-tang", "curl", "jose"


def add_token(system, token):
    text = json.dumps(token | {"keyslots": ["0"]}).encode()
    pipe("/sbin/cryptsetup", "token", "import", system.root / "dev/sda2", stdin=text)


def pack(system, *programs, line=LINE, modules=(), files=None):
    for release in OLD, NEW:
        content = {f"usr/lib/modules/{release}/{name}.ko": "code" for name in (*MODULES, *modules)}
        content |= {f"usr/bin/{name}": "code" for name in ("cryptsetup", *programs)}
        content |= {"cryptroot/crypttab": line} | (files or {})
        system.write(f"boot/initrd.img-{release}", gzip.compress(cpio(content)))


@pytest.fixture
def root(system):
    system.use("/")
    return system


def test_a_stick(root):
    add_token(root, STICK)
    root.expect(2, "WARNING", "its line does not lead to the file", "key add usb UUID=AB-12")
    root.write("etc/crypttab", WITH_SCRIPT)
    root.write("lib/cryptsetup/scripts/mystrium-usb").chmod(0o755)
    pack(root, "mystrium-usb", line=WITH_SCRIPT)
    root.expect(2, "UNKNOWN", "does not look for the file mystrium-1.key", "-u -k")
    pack(root, "mystrium-usb", "passdev", line=WITH_SCRIPT)
    root.expect(0, "WARNING", "is absent, so the boot will ask")
    root.write("dev/disk/by-uuid/AB-12")
    root.expect_silence()


def test_a_tang_server(root):
    add_token(root, TANG)
    root.expect(2, "WARNING", "clevis-initramfs is not installed", "apt install clevis-initramfs")
    root.write("usr/share/initramfs-tools/hooks/clevis")
    root.expect(2, "UNKNOWN", "lacks clevis", "-u -k")
    pack(root, *CLEVIS)
    root.expect_silence()

    root.write("sys/module/genet/refcnt")
    root.link("sys/devices/ethernet/driver/module", "sys/module/genet")
    root.link("sys/class/net/eth0/device", "sys/devices/ethernet")
    root.install(NEW, (*MODULES, "genet"))
    pack(root, *CLEVIS)
    root.expect(2, "UNKNOWN", "lacks genet, so it cannot reach the tang server")
    pack(root, *CLEVIS, modules=["genet"])
    root.expect_silence()


@pytest.mark.parametrize("tokens, needed", [([STICK], False), ([STICK, TANG], True)])
def test_only_a_key_from_a_server_needs_the_network(root, tokens, needed):
    (entry,) = crypttab.read(root.write("etc/crypttab", WITH_SCRIPT))
    system, volume = System(root.root), keys.Unlocking(entry, tokens)
    assert keys.opens_unasked(system, volume)
    assert keys.need_network(system, volume) == needed


def test_an_image_gets_the_packages_of_its_keys(root, monkeypatch):
    asked = []
    monkeypatch.setattr(guest.dpkg, "installed", lambda system: guest.PACKAGES)
    monkeypatch.setattr(guest, "_run", lambda system, what, script, *names: asked.extend(names))
    guest.install_packages(System(root.root), ["usb", "ssh", "tang"])
    assert asked == ["dropbear-initramfs", "clevis-initramfs"]


def test_dracut_must_be_told_to_start_the_network(root):
    add_token(root, TANG)
    root.write("usr/share/initramfs-tools/hooks/clevis")
    pack(root, *CLEVIS, "dracut-lib.sh")
    root.expect(2, "UNKNOWN", "starts no network", "rd.neednet=1")
    pack(root, *CLEVIS, "dracut-lib.sh", files={"etc/cmdline.d/01.conf": " rd.neednet=1 \n"})
    root.expect_silence()


def test_an_ssh_key_that_was_removed_must_leave_the_image(root):
    root.write("usr/share/initramfs-tools/hooks/dropbear")
    root.write("etc/dropbear/initramfs/authorized_keys", "ssh-ed25519 AAAAnew me\r\n")
    pack(root, "dropbear", files={"root/.ssh/authorized_keys": "ssh-ed25519 AAAAold me\n"})
    root.expect(2, "UNKNOWN", "has other ssh keys", "-u -k")
    pack(root, "dropbear", files={"root/.ssh/authorized_keys": "ssh-ed25519 AAAAnew me\n"})
    root.expect(2, "UNKNOWN", "lacks dropbear's host key", "dpkg-reconfigure")
    listed = {"root/.ssh/authorized_keys": "ssh-ed25519 AAAAnew me\n"}
    pack(root, "dropbear", "dropbear_ed25519_host_key", files=listed)
    root.expect_silence()


def test_no_ssh_key_is_a_fault_unless_the_last_was_removed_on_purpose(root):
    root.write("usr/share/initramfs-tools/hooks/dropbear")
    listed = root.write("etc/dropbear/initramfs/authorized_keys", "")
    pack(root, "dropbear")
    root.expect(2, "UNKNOWN", "lacks dropbear or your ssh key")
    listed.write_text(f"{public_key(b'a')} mine\n")
    ssh = keys.by_name(System(root.root))["ssh"]
    ssh.uninstall({"key": public_key(b"a")})
    root.expect_silence()


def test_wi_fi_is_no_network_for_the_boot(root):
    add_token(root, TANG)
    root.write("usr/share/initramfs-tools/hooks/clevis")
    pack(root, *CLEVIS)
    for name in "lo/type", "wlan0/device", "wlan0/phy80211":
        root.write(f"sys/class/net/{name}")
    root.expect(0, "WARNING", "tang needs a network cable")
    root.write("sys/class/net/eth0/device")
    root.expect_silence()


def test_the_boot_gets_a_servers_address():
    assert tang._by_address("http://LocalHost:7500/tang") == "http://127.0.0.1:7500/tang"
    for url, cause in ("https://localhost", "no certificates"), ("http://localhost:x", "and port"):
        with pytest.raises(Failure, match=cause):
            tang._by_address(url)


def public_key(filler):
    strings = b"ssh-ed25519", filler * 32
    blob = b"".join(len(string).to_bytes(4) + string for string in strings)
    return f"ssh-ed25519 {base64.b64encode(blob).decode()}"


def test_only_whole_ssh_keys_without_options_are_added(root):
    root.write("usr/share/initramfs-tools/hooks/dropbear")
    root.write("etc/dropbear/initramfs/id_ed25519.pub", f"{public_key(b'a')} earlier\n")
    ssh, volume = keys.by_name(System(root.root))["ssh"], keys.Unlocking()
    text = f"\ufeff{public_key(b'b')} mine\r\n\r\ncert-authority {public_key(b'c')} signer\r\n"
    (new,) = ssh.new_keys(str(given := root.write("given", text)), volume)
    ssh.install(new)
    assert [token["comment"] for token in ssh.enrolled(volume)] == ["earlier", "mine"]
    assert ssh.new_keys(str(given), volume) == []
    given.write_text(public_key(b"d")[:60] + "\n" + public_key(b"d")[60:])
    with pytest.raises(Failure, match="cut short"):
        ssh.new_keys(str(given), volume)

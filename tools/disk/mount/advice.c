// SPDX-License-Identifier: GPL-2.0-or-later
/* What to run next, which depends on who runs us and on what the volume holds. */
#include <unistd.h>

#include "../volume/ext4.h"
#include "mount.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-"

/* Print a command with @path in it, as a shell must read that. */
static void print_command(const char *before, const char *path, const char *after)
{
	const char *quote = path[strspn(path, PLAIN_CHARACTERS)] ? "'" : "";

	printf("    %s %s", before, quote);
	for (; *path; path++)
		*path == '\'' ? fputs("'\\''", stdout) : putchar(*path);
	printf("%s%s\n", quote, after);
}

/* Without writing, a journal cannot be replayed, and ext4 mounts only if told to ignore it. */
static void advise_root(const struct plain_file *file, const char *path, bool is_ext4)
{
	if (is_ext4) {
		print_command(file->writable ? "sudo mount -o loop" : "sudo mount -o loop,ro,noload",
			      path, " /mnt");
		puts("When you are done:\n    sudo umount /mnt");
	} else {
		print_command(file->writable ? "sudo losetup -fP --show" : "sudo losetup -frP --show",
			      path, "");
		puts("    lsblk -f");
		puts("When you have unmounted what you found there:\n    sudo losetup -d /dev/loopN");
	}
	print_command("sudo umount", path, "");
}

/* Not even root may open another user's FUSE file, so no loop device can. */
static void advise_user(const struct plain_file *file, const char *path, bool is_ext4)
{
	if (is_ext4) {
		print_command(file->writable ? "mkdir -p files && fuse2fs -o fakeroot" :
					       "mkdir -p files && fuse2fs -o ro,norecovery,fakeroot",
			      path, " files");
		puts("When you are done:\n    fusermount3 -u files");
	} else {
		print_command("file", path, "");
		puts("To mount what it holds, run mystrium-mount with sudo.  When you are done:");
	}
	print_command("fusermount3 -u", path, "");
}

void advise(const struct plain_file *file, const char *path)
{
	u8 start[EXT4_SUPERBLOCK_END];
	bool is_ext4 = file->size >= sizeof(start) &&
		       !volume_read(file->volume, start, sizeof(start), 0) && parse_ext4_size(start);

	printf("The plaintext is in %s, %s.  Next:\n", path,
	       file->writable ? "which writes to the volume" : "read-only");
	(geteuid() ? advise_user : advise_root)(file, path, is_ext4);
	fflush(stdout);
}

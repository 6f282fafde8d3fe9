// SPDX-License-Identifier: GPL-2.0-or-later
/* Passphrases and keys, read the way that cryptsetup reads them. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "cli.h"

#define MAX_TYPED_SIZE 512

static struct termios terminal;

struct secret new_secret(size_t len)
{
	struct secret secret = { crypt_safe_alloc(len), len };

	if (!secret.data)
		errx(STATUS_FAILED, "out of memory");
	return secret;
}

/* @len bytes of a file from @offset, or all the rest if @len is 0 */
static struct secret read_secret(const char *path, u64 offset, size_t len)
{
	struct secret secret;

	if (crypt_keyfile_device_read(NULL, strcmp(path, "-") ? path : NULL,
				      &secret.data, &secret.len, offset, len, 0))
		errx(STATUS_FAILED,
		     "%s: cannot read the key: check that the file is readable, and as long as the options say",
		     path);
	return secret;
}

/* The flush keeps the rest of a passphrase from reaching the shell. */
static void restore_terminal(void)
{
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &terminal);
}

static void on_interruption(void (*handler)(int))
{
	signal(SIGINT, handler);
	signal(SIGQUIT, handler);
	signal(SIGTERM, handler);
}

static void leave_prompt(int number)
{
	restore_terminal();
	signal(number, SIG_DFL);
	raise(number);
}

/* getpass() would ignore Ctrl-C, and leave a copy in stdio's buffer. */
static struct secret prompt(void)
{
	struct secret secret = new_secret(MAX_TYPED_SIZE);
	struct termios quiet;
	ssize_t len;

	if (tcgetattr(STDIN_FILENO, &terminal))
		err(STATUS_FAILED, "cannot use the terminal");
	on_interruption(leave_prompt);
	quiet = terminal;
	quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL | ICANON;
	if (tcsetattr(STDIN_FILENO, TCSANOW, &quiet))
		err(STATUS_FAILED, "cannot turn off the terminal's echo");

	fputs("Enter passphrase: ", stderr);
	len = read(STDIN_FILENO, secret.data, secret.len);
	restore_terminal();
	on_interruption(SIG_DFL);
	if (len <= 0)
		errx(STATUS_FAILED, "no passphrase was typed");
	secret.len = strnlen(secret.data, len - (secret.data[len - 1] == '\n'));
	return secret;
}

/* Unless @len is 0, a passphrase that is not typed must have just that many bytes. */
static struct secret get_passphrase(const struct volume_spec *spec, size_t len)
{
	bool from_stdin = !spec->key_file || !strcmp(spec->key_file, "-");
	struct secret secret;

	if (from_stdin && isatty(STDIN_FILENO)) {
		if (spec->keyfile_offset)
			errx(STATUS_FAILED, "--keyfile-offset does not work with a terminal: give --key-file");
		return prompt();
	}
	if (spec->key_file)
		secret = read_secret(spec->key_file, spec->keyfile_offset, len);
	else if (crypt_keyfile_device_read(NULL, NULL, &secret.data, &secret.len,
					   spec->keyfile_offset, len, CRYPT_KEYFILE_STOP_EOL))
		errx(STATUS_FAILED, "no passphrase on standard input: pipe one in, or give --key-file");
	return secret;
}

/* The volume key if @spec names a file of it, or else the passphrase; @len bytes unless 0 */
struct secret ask_secret(const struct volume_spec *spec, size_t len)
{
	return spec->volume_key_file ? read_secret(spec->volume_key_file, 0, len) :
				       get_passphrase(spec, len);
}

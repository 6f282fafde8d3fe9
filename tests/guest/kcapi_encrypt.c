// SPDX-License-Identifier: GPL-2.0-only
/*
 * One call of kcapi_cipher_encrypt() in the guest's own libkcapi, with a key of
 * 32 zeros and an IV of zeros.
 *
 *   kcapi_encrypt NAME <input >output
 *
 * The library is found at run time, so the host needs no copy of it for each
 * architecture.  The output buffer is written out even if the call fails.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>

#define KCAPI_ACCESS_HEURISTIC 0

struct kcapi_handle;

static void *find(const char *name)
{
	void *library = dlopen("libkcapi.so.1", RTLD_NOW);
	void *function = library ? dlsym(library, name) : NULL;

	if (!function)
		errx(2, "%s", dlerror());
	return function;
}

int main(int argc, char **argv)
{
	int (*init)(struct kcapi_handle **handle, const char *name, uint32_t flags) =
		find("kcapi_cipher_init");
	int (*setkey)(struct kcapi_handle *handle, const uint8_t *key, uint32_t size) =
		find("kcapi_cipher_setkey");
	ssize_t (*encrypt)(struct kcapi_handle *handle, const uint8_t *in, size_t in_size,
			   const uint8_t *iv, uint8_t *out, size_t out_size, int access) =
		find("kcapi_cipher_encrypt");
	static uint8_t key[32], iv[32], input[1 << 18], output[1 << 18];
	size_t size = fread(input, 1, sizeof(input), stdin);
	struct kcapi_handle *handle;
	ssize_t result;

	if (argc != 2 || init(&handle, argv[1], 0) || setkey(handle, key, sizeof(key)))
		errx(2, "cannot set up the cipher");
	result = encrypt(handle, input, size, iv, output, size, KCAPI_ACCESS_HEURISTIC);
	fwrite(output, 1, size, stdout);
	if (result < 0)
		errx(1, "kcapi_cipher_encrypt: %s", strerror(-result));
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * dm-crypt has two grammars:
 *
 *	CIPHER[:KEY_COUNT]-MODE-IV[:OPTIONS]	for the algorithm MODE(CIPHER)
 *	capi:ALGORITHM-IV[:OPTIONS]		where a driver's name will do too
 *
 * cryptsetup turns NAME-IV into the second, for a cipher that authenticates.
 * Of the IV modes here, only essiv heeds its options.
 */
#include "cipher_spec.h"
#include "parse.h"

#define DRIVER_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"

static const char lacking[] =
	"which this tool lacks: it has Mystrium, Xymmer-SANSE, Gimli, Mysterion-XTS, AES-XTS, AES-CBC and Adiantum";

const struct cipher_traits *traits_of(enum cipher cipher)
{
	static const struct cipher_traits traits[] = {
		[CIPHER_MYSTRIUM] = {
			MYSTRIUM_KEY_MIN, MYSTRIUM_KEY_MAX, 1, MYSTRIUM_TWEAK_KERNEL, 1, false
		},
		[CIPHER_MYSTERION_XTS] = { 32, 32, 1, 16, 16, false },
		[CIPHER_SANSE] = {
			MYSTRIUM_KEY_MIN, MYSTRIUM_KEY_MAX, 1, MYSTRIUM_NONCE_SIZE, 1, true
		},
		[CIPHER_GIMLI] = { 32, 32, 1, MYSTRIUM_NONCE_SIZE, 1, true },
		[CIPHER_AES_XTS] = { 32, 64, 32, 16, 16, false },	/* OpenSSL has no AES-192-XTS */
		[CIPHER_AES_CBC] = { 16, 32, 8, 16, 16, false },
		[CIPHER_AES_CBC_ESSIV] = { 16, 32, 8, 16, 16, false },
		[CIPHER_ADIANTUM12] = { 32, 32, 1, 32, 16, false },
		[CIPHER_ADIANTUM20] = { 32, 32, 1, 32, 16, false },
	};

	return &traits[cipher];
}

static bool is_word(const char *text, size_t len, const char *word)
{
	return len == strlen(word) && !memcmp(text, word, len);
}

static const char *parse_iv_mode(const char *text, size_t len, struct cipher_spec *spec)
{
	for (spec->iv_mode = 0; spec->iv_mode < IV_MODES; spec->iv_mode++)
		if (is_word(text, len, iv_mode_name(spec->iv_mode)))
			return NULL;
	/* As in Linux, ESSIV is part of the cipher, which gets the sector's number. */
	if (spec->cipher == CIPHER_AES_CBC && !strcmp(text, "essiv:sha256") && spec->key_count == 1) {
		spec->cipher = CIPHER_AES_CBC_ESSIV;
		spec->iv_mode = IV_PLAIN64;
		return NULL;
	}
	if (spec->cipher == CIPHER_AES_CBC)
		return "which has none of the IV modes plain, plain64, plain64be, benbi, null, random and essiv:sha256";
	if (is_word(text, len, "lmk") || is_word(text, len, "tcw"))
		return "whose IV mode works only with CBC: dm-crypt itself reads back wrong data";
	return "which has none of the IV modes plain, plain64, plain64be, benbi, null and random";
}

/* Any driver counts, so that a volume that names a later release's one can be read. */
static bool is_known_algorithm(const char *name, const char *end, struct cipher_spec *spec)
{
	static const struct {
		const char *start;
		enum cipher cipher;
	} names[] = {
		{ "mystrium(xymmer", CIPHER_MYSTRIUM },
		{ "cbc(mystrium", CIPHER_MYSTRIUM },
		{ "mystrium", CIPHER_MYSTRIUM },
		{ "xts(mysterion", CIPHER_MYSTERION_XTS },
		{ "xts(ecb-mysterion", CIPHER_MYSTERION_XTS },
		{ "sanse(xymmer", CIPHER_SANSE },
		{ "gimli", CIPHER_GIMLI },
		{ "xts(aes", CIPHER_AES_XTS },
		{ "cbc(aes", CIPHER_AES_CBC },
		{ "adiantum(xchacha12,aes", CIPHER_ADIANTUM12 },
		{ "adiantum(xchacha20,aes", CIPHER_ADIANTUM20 },
	};
	size_t i = 0;

	while (i < ARRAY_SIZE(names) && !take_word(&name, names[i].start))
		i++;
	if (i == ARRAY_SIZE(names) || (strchr(names[i].start, '(') && *--end != ')'))
		return false;
	spec->cipher = names[i].cipher;
	return name == end ||
	       (*name == '-' && end - name > 1 && name + strspn(name, DRIVER_CHARACTERS) >= end);
}

static const char *parse_capi(const char *text, struct cipher_spec *spec)
{
	const char *end = strrchr(text, ':') ?: text + strlen(text);
	const char *iv = end;

	while (iv > text && *iv != '-')
		iv--;
	if (iv == text)
		return is_known_algorithm(text, end, spec) ? parse_iv_mode("", 0, spec) : lacking;
	if (!is_known_algorithm(text, iv, spec))
		return lacking;
	return parse_iv_mode(iv + 1, end - iv - 1, spec);
}

/* The kernel's sscanf() takes leading zeros, and no sign. */
static bool take_key_count(const char **text, unsigned int *count)
{
	for (*count = 0; **text >= '0' && **text <= '9' && *count <= MAX_KEY_COUNT; ++*text)
		*count = *count * 10 + **text - '0';
	return *count <= MAX_KEY_COUNT && is_power_of_2(*count);
}

const char *parse_cipher_spec(const char *text, struct cipher_spec *spec)
{
	static const struct {
		const char *name, *mode;
		enum cipher cipher;
	} pairs[] = {
		{ "xymmer", "-mystrium-", CIPHER_MYSTRIUM },
		{ "mystrium", "-cbc-", CIPHER_MYSTRIUM },
		{ "mysterion", "-xts-", CIPHER_MYSTERION_XTS },
		{ "aes", "-xts-", CIPHER_AES_XTS },
		{ "aes", "-cbc-", CIPHER_AES_CBC },
		{ "xchacha12,aes", "-adiantum-", CIPHER_ADIANTUM12 },
		{ "xchacha20,aes", "-adiantum-", CIPHER_ADIANTUM20 },
	};

	*spec = (struct cipher_spec){ .iv_mode = IV_PLAIN, .key_count = 1 };
	if (take_word(&text, "capi:") || !strncmp(text, "gimli", 5) || !strncmp(text, "sanse(", 6))
		return parse_capi(text, spec);

	if (take_word(&text, "xymmer-sanse-")) {
		spec->cipher = CIPHER_SANSE;
		return parse_iv_mode(text, strcspn(text, ":"), spec);
	}
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		const char *rest = text;

		if (!take_word(&rest, pairs[i].name))
			continue;
		spec->cipher = pairs[i].cipher;
		if (take_word(&rest, ":") && !take_key_count(&rest, &spec->key_count))
			return "whose key count is not a power of two up to 64";
		/* Both stand for -cbc-plain. */
		if (!strcmp(pairs[i].mode, "-cbc-") && (!*rest || !strcmp(rest, "-plain")))
			return NULL;
		if (take_word(&rest, pairs[i].mode))
			return parse_iv_mode(rest, strcspn(rest, ":"), spec);
		if (spec->cipher == CIPHER_MYSTRIUM)
			return "which dm-crypt does not take for Mystrium; try xymmer-mystrium-plain64";
	}
	return lacking;
}

bool key_size_fits(const struct cipher_spec *spec, size_t len)
{
	const struct cipher_traits *traits = traits_of(spec->cipher);

	len /= spec->key_count;
	return len >= traits->min_key_size && len <= traits->max_key_size &&
	       !(len % traits->key_size_step);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stand-ins for the kernel helpers that lib/ uses, on top of the C library.
 *
 * checkpatch-ignore: COMPLEX_MACRO,MEMORY_BARRIER,PREFER_DEFINED_ATTRIBUTE_MACRO,VOLATILE
 */
#ifndef PORT_USER_BASE_H
#define PORT_USER_BASE_H

#include <assert.h>
#include <endian.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#ifndef __always_inline
#define __always_inline inline __attribute__((always_inline))
#endif
#define noinline_for_stack __attribute__((noinline))
#if __has_attribute(uninitialized)
#define __uninitialized __attribute__((uninitialized))
#else
#define __uninitialized
#endif
#define __aligned(bytes) __attribute__((aligned(bytes)))
#define asmlinkage
#define __stringify_tokens(x) #x
#define __stringify(x) __stringify_tokens(x)

#define barrier() asm volatile("" : : : "memory")
#define OPTIMIZER_HIDE_VAR(x) asm("" : "+r"(x))
#define READ_ONCE(x) (*(const volatile typeof(x) *)&(x))
#define WRITE_ONCE(x, value) (*(volatile typeof(x) *)&(x) = (value))

#define smp_store_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define round_up(x, step) ((((x) - 1) | ((step) - 1)) + 1)
#define swab64(x) __builtin_bswap64(x)
#define swap(a, b) ({ typeof(a) old_ = (a); (a) = (b); (b) = old_; })
#define min_t(type, a, b) ({ type a_ = (a), b_ = (b); a_ < b_ ? a_ : b_; })

static inline bool is_power_of_2(unsigned long x)
{
	return x && !(x & (x - 1));
}

static inline int ilog2(u32 x)
{
	return 31 - __builtin_clz(x);
}

static inline u32 rol32(u32 x, unsigned int n)
{
	return x << (n & 31) | x >> (-n & 31);
}

static inline u32 upper_32_bits(u64 x)
{
	return x >> 32;
}

static inline u32 lower_32_bits(u64 x)
{
	return x;
}

static inline u64 mul_u32_u32(u32 a, u32 b)
{
	return (u64)a * b;
}

#define DEFINE_UNALIGNED(order, bits)					\
static inline u##bits get_unaligned_##order##bits(const void *p)	\
{									\
	u##bits x;							\
									\
	memcpy(&x, p, sizeof(x));					\
	return order##bits##toh(x);					\
}									\
									\
static inline void put_unaligned_##order##bits(u##bits x, void *p)	\
{									\
	x = hto##order##bits(x);					\
	memcpy(p, &x, sizeof(x));					\
}

DEFINE_UNALIGNED(be, 32)
DEFINE_UNALIGNED(be, 64)
DEFINE_UNALIGNED(le, 32)
DEFINE_UNALIGNED(le, 64)

static inline void memzero_explicit(void *p, size_t len)
{
	memset(p, 0, len);
	/* Tell the compiler that the zeros are read. */
	asm volatile("" : : "r"(p) : "memory");
}

static inline int crypto_memneq(const u8 *a, const u8 *b, size_t len)
{
	volatile u8 difference = 0;

	for (size_t i = 0; i < len; i++)
		difference |= a[i] ^ b[i];
	return difference != 0;
}

static inline void crypto_xor_cpy(u8 *dst, const u8 *a, const u8 *b, size_t len)
{
	for (; len >= 4; len -= 4, dst += 4, a += 4, b += 4)
		put_unaligned_le32(get_unaligned_le32(a) ^ get_unaligned_le32(b), dst);
	while (len--)
		*dst++ = *a++ ^ *b++;
}

#endif /* PORT_USER_BASE_H */

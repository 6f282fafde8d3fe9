/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CryptMT3's rows of four 32-bit lanes, in memory order; the paper writes lane 3
 * first.  A row is a vector if the includer defines VECTOR_ROWS.
 *
 * checkpatch takes the operators in macros for calls, and vector types need typedefs.
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL,NEW_TYPEDEFS,SPACING
 * checkpatch-ignore: PREFER_DEFINED_ATTRIBUTE_MACRO
 */
#ifndef LIB_CRYPTMT3_ROW_H
#define LIB_CRYPTMT3_ROW_H

#include "cryptmt3.h"

#define ROW(a, b, c, d)		((struct row){ { a, b, c, d } })

/* sparse knows no vectors, and the casts between them assume little-endian. */
#if defined(VECTOR_ROWS) && !defined(__CHECKER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

typedef u16 u16x8 __attribute__((vector_size(CRYPTMT3_ROW_SIZE)));
typedef u32 u32x4 __attribute__((vector_size(CRYPTMT3_ROW_SIZE)));
typedef u64 u64x2 __attribute__((vector_size(CRYPTMT3_ROW_SIZE)));

/* Neither data nor a request's context is aligned for a vector. */
typedef u32x4 stored_u32x4 __attribute__((aligned(1), may_alias));

struct row {
	u32x4 lane;
};

#define lanewise(a, op, b)	((struct row){ (a).lane op (b).lane })

#ifdef __clang__
#define shuffle16(a, b, ...)	__builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define shuffle16(a, b, ...)	__builtin_shuffle(a, b, (u16x8){ __VA_ARGS__ })
#endif

static __always_inline struct row load(const u32 *p)
{
	return (struct row){ *(const stored_u32x4 *)p };
}

static __always_inline void store(u32 *p, struct row x)
{
	*(stored_u32x4 *)p = x.lane;
}

static __always_inline struct row shr64_3(struct row x)
{
#ifdef __arm__
	/* GCC 12 would take the lanes through core registers and the stack. */
	asm("vshr.u64 %q0, %q1, #3" : "=w"(x.lane) : "w"(x.lane));
#else
	x.lane = (u32x4)((u64x2)x.lane >> 3);
#endif
	return x;
}

static __always_inline struct row fold(struct row low, struct row high)
{
	u16x8 l = (u16x8)low.lane, h = (u16x8)high.lane;
	u16x8 even = shuffle16(l, h, 0, 8, 2, 10, 4, 12, 6, 14);
	u16x8 odd = shuffle16(l, h, 1, 9, 3, 11, 5, 13, 7, 15);

	return (struct row){ (u32x4)(even ^ odd) };
}

static __always_inline void xor_bytes(u8 *dst, const u8 *src, struct row x)
{
	*(stored_u32x4 *)dst = *(const stored_u32x4 *)src ^ x.lane;
}

#else

struct row {
	u32 lane[CRYPTMT3_LANES];
};

#define lanewise(a, op, b)						\
	ROW((a).lane[0] op (b).lane[0], (a).lane[1] op (b).lane[1],	\
	    (a).lane[2] op (b).lane[2], (a).lane[3] op (b).lane[3])

static __always_inline struct row load(const u32 *p)
{
	return ROW(p[0], p[1], p[2], p[3]);
}

static __always_inline void store(u32 *p, struct row x)
{
	p[0] = x.lane[0];
	p[1] = x.lane[1];
	p[2] = x.lane[2];
	p[3] = x.lane[3];
}

/* Shift lanes 1:0 and lanes 3:2 right by 3, as two 64-bit numbers. */
static __always_inline struct row shr64_3(struct row x)
{
	return ROW(x.lane[0] >> 3 | x.lane[1] << 29, x.lane[1] >> 3,
		   x.lane[2] >> 3 | x.lane[3] << 29, x.lane[3] >> 3);
}

static __always_inline u32 fold_lane(u32 low, u32 high)
{
	return ((low ^ low >> 16) & 0x0000ffff) | ((high ^ high << 16) & 0xffff0000);
}

/* XOR the halves of each lane: @low gives the low 16 bits, and @high the rest. */
static __always_inline struct row fold(struct row low, struct row high)
{
	return ROW(fold_lane(low.lane[0], high.lane[0]), fold_lane(low.lane[1], high.lane[1]),
		   fold_lane(low.lane[2], high.lane[2]), fold_lane(low.lane[3], high.lane[3]));
}

static __always_inline void xor_bytes(u8 *dst, const u8 *src, struct row x)
{
	put_unaligned_le32(get_unaligned_le32(src) ^ x.lane[0], dst);
	put_unaligned_le32(get_unaligned_le32(src + 4) ^ x.lane[1], dst + 4);
	put_unaligned_le32(get_unaligned_le32(src + 8) ^ x.lane[2], dst + 8);
	put_unaligned_le32(get_unaligned_le32(src + 12) ^ x.lane[3], dst + 12);
}

#endif

#define DEFINE_LANEWISE(name, op)					\
static __always_inline struct row name(struct row a, struct row b)	\
{									\
	return lanewise(a, op, b);					\
}

DEFINE_LANEWISE(add, +)
DEFINE_LANEWISE(sub, -)
DEFINE_LANEWISE(times, *)
DEFINE_LANEWISE(and, &)
DEFINE_LANEWISE(or, |)
DEFINE_LANEWISE(xor, ^)

static __always_inline struct row all(u32 word)
{
	return ROW(word, word, word, word);
}

static __always_inline struct row shl(struct row x, unsigned int bits)
{
	return lanewise(x, <<, all(bits));
}

static __always_inline struct row shr(struct row x, unsigned int bits)
{
	return lanewise(x, >>, all(bits));
}

static __always_inline struct row pick(struct row x, int p, int q, int r, int s)
{
	return ROW(x.lane[p], x.lane[q], x.lane[r], x.lane[s]);
}

#endif /* LIB_CRYPTMT3_ROW_H */

/* Bit-packing and checksums. */
#include <string.h>

#include "kernels/each_isa/isa.h"

/* Inlined, xxHash uses this file's instruction set. */
#define XXH_INLINE_ALL
#include <xxhash.h>

static ort_word_range word_range(size_t n, const int64_t *words, int64_t keep) {
    int64_t first = words[0] & keep, min = first, max = first;
    uint64_t differing = 0;
    for (size_t i = 0; i < n; i++) {
        int64_t word = words[i] & keep;
        min = ORTHANT_MIN(min, word);
        max = ORTHANT_MAX(max, word);
        differing |= (uint64_t)word - (uint64_t)first;
    }
    return (ort_word_range){min, max, differing};
}

static void word_keys(size_t n, const int64_t *restrict words, uint64_t keep, ort_packing packing, unsigned first,
                      uint32_t *restrict keys) {
    uint64_t folded = packing.folded;
    for (size_t i = 0; i < n; i++) {
        uint64_t word = (uint64_t)words[i], key = ((word & keep) - packing.base) >> packing.shift;
        keys[i] = (uint32_t)((key << folded | (word >> 63 & folded)) >> first);
    }
}

static void pack(size_t n, const uint32_t *keys, unsigned width, uint8_t *out) {
    u32x8 *words = (u32x8 *)out, pending = {0};
    unsigned used = 0;
    for (size_t i = 0; width && i < n; i += 8) {
        u32x8 row = {0};
        if (n - i >= 8) row = *(const u32x8 *)(keys + i);
        else memcpy(&row, keys + i, (n - i) * sizeof *keys);
        pending |= row << used;
        if ((used += width) < 32) continue;
        *words++ = pending;
        used -= 32;
        pending = used ? row >> (width - used) : (u32x8){0};
    }
    if (used) *words = pending;
}

/* Shifts by a vector of counts cost half of what those by one count do; and a shift by 32 gives 0. */
#ifdef __AVX2__
ALWAYS_INLINE u32x8 shift_down(u32x8 x, u32x8 by) { return (u32x8)_mm256_srlv_epi32((__m256i)x, (__m256i)by); }
ALWAYS_INLINE u32x8 shift_up(u32x8 x, u32x8 by) { return (u32x8)_mm256_sllv_epi32((__m256i)x, (__m256i)by); }
#else
ALWAYS_INLINE u32x8 shift_down(u32x8 x, u32x8 by) { return x >> by[0]; }
ALWAYS_INLINE u32x8 shift_up(u32x8 x, u32x8 by) { return by[0] < 32 ? x << by[0] : (u32x8){0}; }
#endif

ALWAYS_INLINE u32x8 word_of(u32x8 key, u32x8 shift, uint32_t base, bool folded) {
    return folded ? (shift_up(key >> 1, shift) + base) | key << 31 : shift_up(key, shift) + base;
}

ALWAYS_INLINE void unpack_rows(size_t rows, const u32x8 *packed, const ort_packing *packing, bool folded,
                               u32x8 *words) {
    unsigned width = packing->width;
    uint32_t mask = (uint32_t)(((uint64_t)1 << width) - 1), base = (uint32_t)packing->base;
    u32x8 used = {0}, shift = used + packing->shift;
    /* The rows that start in the last word have none after it. */
    size_t row = 0, bit = 0, followed = ((rows * width - 1) / 32 * 32 + width - 1) / width;
    for (int has_next = 1; has_next >= 0; has_next--)
        for (; row < (has_next ? followed : rows); row++, bit += width, used = (used + width) & 31) {
            const u32x8 *word = packed + bit / 32;
            u32x8 key = (shift_down(word[0], used) | shift_up(word[has_next], 32 - used)) & mask;
            words[row] = word_of(key, shift, base, folded);
        }
}

/* 32 rows fill `width` words. With that a constant, so are all their shifts, and most rows need one word. */
ALWAYS_INLINE void unpack_rounds(size_t rounds, const u32x8 *packed, const ort_packing *packing, unsigned width,
                                 bool folded, u32x8 *words) {
    uint32_t mask = (uint32_t)(((uint64_t)1 << width) - 1), base = (uint32_t)packing->base;
    u32x8 shift = (u32x8){0} + packing->shift;
    for (; rounds--; packed += width) {
#pragma GCC unroll 32
        for (unsigned row = 0; row < 32; row++) {
            unsigned first = row * width / 32, used = row * width % 32;
            u32x8 key = packed[first] >> used;
            if (used + width > 32) key |= packed[first + 1] << (32 - used);
            *words++ = word_of(key & mask, shift, base, folded);
        }
    }
}

/* Unpacks rounds of 256 keys with code specialised for their width. Returns how many it did (none without AVX2). */
static size_t unpack_whole_rounds(size_t rounds, const u32x8 *packed, const ort_packing *packing, u32x8 *words) {
#ifdef __AVX2__
#define WIDTH(width) \
    case width: \
        if (packing->folded) unpack_rounds(rounds, packed, packing, width, true, words); \
        else unpack_rounds(rounds, packed, packing, width, false, words); \
        return rounds;
#define FOUR_FROM(width) WIDTH(width) WIDTH((width) + 1) WIDTH((width) + 2) WIDTH((width) + 3)
#define SIXTEEN_FROM(width) FOUR_FROM(width) FOUR_FROM((width) + 4) FOUR_FROM((width) + 8) FOUR_FROM((width) + 12)
    switch (packing->width) {
        SIXTEEN_FROM(1)
        SIXTEEN_FROM(17)
    }
#endif
    (void)rounds, (void)packed, (void)packing, (void)words;
    return 0;
}

static void unpack(size_t n, const uint8_t *packed, const ort_packing *packing, uint32_t *words) {
    size_t rounds = unpack_whole_rounds(n / 256, (const u32x8 *)packed, packing, (u32x8 *)words);
    n -= rounds * 256, words += rounds * 256, packed += rounds * packing->width * sizeof(u32x8);
    if (packing->width == 0 || !n)
        for (size_t i = 0; i < n; i++) words[i] = (uint32_t)packing->base;
    else if (packing->folded) unpack_rows((n + 7) / 8, (const u32x8 *)packed, packing, true, (u32x8 *)words);
    else unpack_rows((n + 7) / 8, (const u32x8 *)packed, packing, false, (u32x8 *)words);
}

static uint64_t checksum(const void *bytes, size_t size) { return XXH3_64bits(bytes, size); }

void FOR_THIS_ISA(ort_install_storage)(ort_kernels *kernels) {
    kernels->word_range = word_range;
    kernels->word_keys = word_keys;
    kernels->pack = pack;
    kernels->unpack = unpack;
    kernels->checksum = checksum;
}

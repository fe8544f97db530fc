/* strings.h: interned strings. Within one pool equal strings are one pointer, and the empty string is
 * NULL, so vector code compares, gathers and zero-fills them as 64-bit integers. */
#pragma once

#include "base/arena.h"
#include "base/hashset.h"

typedef struct ort_string {
    uint64_t hash;
    size_t size;
    char text[]; /* UTF-8, with a NUL after it and perhaps some inside */
} ort_string;

typedef struct ort_strings {
    const struct ort_strings *outer; /* a read-only pool whose strings this one reuses; may be NULL */
    ort_arena arena;
    ort_hashset set;
} ort_strings;

/* Makes the pool's later allocations count against `budget`, and go to temporary files beyond it. */
static inline void ort_strings_set_budget(ort_strings *pool, ort_budget *budget) {
    pool->arena.budget = pool->set.budget = budget;
}

/* Finds `text` in the pool, or adds a copy of it. Returns false when out of memory. */
ORTHANT_MUST_USE bool ort_strings_intern(ort_strings *pool, const char *text, size_t size, const ort_string **out);
/* Replaces `*string`, from another pool, with the equal string of this pool. Returns false when out of memory. */
ORTHANT_MUST_USE bool ort_strings_adopt(ort_strings *pool, const ort_string **string);
void ort_strings_clear(ort_strings *pool);
void ort_strings_free(ort_strings *pool);

static inline const char *ort_string_text(const ort_string *string) { return string ? string->text : ""; }
static inline size_t ort_string_size(const ort_string *string) { return string ? string->size : 0; }
static inline uint64_t ort_string_hash(const ort_string *string) { return string ? string->hash : 0; }

/* Compares two strings by code point, and returns -1, 0 or 1. */
int ort_string_compare(const ort_string *a, const ort_string *b);

size_t ort_text_characters(const char *text, size_t size);
/* How many bytes at the start of `text` are well-formed UTF-8. */
size_t ort_text_valid_prefix(const char *text, size_t size);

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
    const struct ort_strings *outer; /* searched first, never changed; may be NULL */
    ort_arena arena;
    ort_hashset set;
} ort_strings;

/* From here on the pool may spill. */
static inline void ort_strings_set_budget(ort_strings *pool, ort_budget *budget) {
    pool->arena.budget = pool->set.budget = budget;
}

/* False without memory. */
ORTHANT_MUST_USE bool ort_strings_intern(ort_strings *pool, const char *text, size_t size, const ort_string **out);
/* The same for a string of another pool. */
ORTHANT_MUST_USE bool ort_strings_adopt(ort_strings *pool, const ort_string **string);
void ort_strings_clear(ort_strings *pool);
void ort_strings_free(ort_strings *pool);

static inline const char *ort_string_text(const ort_string *string) { return string ? string->text : ""; }
static inline size_t ort_string_size(const ort_string *string) { return string ? string->size : 0; }
static inline uint64_t ort_string_hash(const ort_string *string) { return string ? string->hash : 0; }

/* -1, 0 or 1, by code point. */
int ort_string_compare(const ort_string *a, const ort_string *b);

size_t ort_text_characters(const char *text, size_t size);
/* How many bytes at the start of `text` are well-formed UTF-8. */
size_t ort_text_valid_prefix(const char *text, size_t size);

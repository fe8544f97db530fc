/* spill.h: memory for results of any size. It is the process's own while a budget lasts, and then a temporary file's,
 * which the system pages in and out. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/slabs.h"

/* Set `left`, and leave the rest zero. It must stay where it is while any of its memory is held. */
typedef struct ort_budget {
    atomic_int_least64_t left;
    atomic_int failure;  /* the errno of a temporary file */
    atomic_int mappings; /* that it holds in memory */
    ort_slabs slabs;
} ort_budget;

/* The bytes that results may take, for a `memory` option in which 0 is the default. */
int64_t ort_budget_size(size_t memory);

/* Where some memory came from. All zeros is nothing. */
typedef struct ort_mapping {
    size_t size;
    ort_budget *budget;
    enum { ORTHANT_ON_HEAP, ORTHANT_IN_SLAB, ORTHANT_IN_OWN_PAGES, ORTHANT_IN_OWN_FILE } place;
    int file; /* its descriptor plus one, if that is kept open */
} ort_mapping;

/* If so, what was never written is 0, and costs nothing until it is touched. */
static inline bool ort_has_own_pages(const ort_mapping *mapping) { return mapping->place >= ORTHANT_IN_OWN_PAGES; }

/* Gives at least `size` bytes on a cache line, which start with the first `kept` of `bytes`. With no budget they are
 * the heap's. After a failure it gives NULL, and `bytes` are as they were. */
void *ort_spill_grow(ort_budget *budget, ort_mapping *mapping, void *bytes, size_t kept, size_t size);
/* The same for new memory, whose first `size` bytes are 0. */
void *ort_spill_zeroed(ort_budget *budget, ort_mapping *mapping, size_t size);
void ort_spill_free(ort_mapping *mapping, void *bytes);

/* Where large temporary files go; and a new one there, without a name, or -1 with errno set. */
const char *ort_spill_folder(void);
int ort_spill_open(void);
/* Maps what ort_spill_open has just given. NULL if it cannot; `*failure` is then the errno if the file is the cause. */
void *ort_spill_map(int file, size_t size, int *failure);

/* Puts the cause in place of "out of memory", if it was a temporary file that failed. */
ORTHANT_MUST_USE ort_status ort_budget_explain(const ort_budget *budget, ort_status status, ort_error *err);

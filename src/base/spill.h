/* spill.h: memory for results of any size. Allocations use RAM until a budget is spent, and then "spill" to
 * memory-mapped temporary files, which the system pages in and out. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/slabs.h"

/* A limit on RAM. Set `left` to it in bytes and zero the rest. It must not move while it has allocations. */
typedef struct ort_budget {
    atomic_int_least64_t left;
    atomic_int failure;  /* errno of the last failure of a temporary file */
    atomic_int mappings; /* how many allocations have their own pages of RAM */
    ort_slabs slabs;
} ort_budget;

/* Converts the `memory` option to a budget in bytes. 0 selects the default of 1 GiB. */
int64_t ort_budget_size(size_t memory);

/* Records how an allocation was made, so that it can be grown or freed. A zeroed struct means no allocation. */
typedef struct ort_mapping {
    size_t size;
    ort_budget *budget;
    enum { ORTHANT_ON_HEAP, ORTHANT_IN_SLAB, ORTHANT_IN_OWN_PAGES, ORTHANT_IN_OWN_FILE } place;
    int file; /* the temporary file's descriptor plus one, or 0 if none is kept open */
} ort_mapping;

/* Whether the allocation has its own mmap, whose unwritten bytes are 0 and cost nothing until they are touched. */
static inline bool ort_has_own_pages(const ort_mapping *mapping) { return mapping->place >= ORTHANT_IN_OWN_PAGES; }

/* Like realloc: returns at least `size` cache-line aligned bytes that start with the first `kept` of `bytes`. With a
 * NULL budget it uses the heap. On failure it returns NULL and leaves `bytes` unchanged. */
void *ort_spill_grow(ort_budget *budget, ort_mapping *mapping, void *bytes, size_t kept, size_t size);
/* Like calloc: allocates `size` zero bytes under the budget, or returns NULL. */
void *ort_spill_zeroed(ort_budget *budget, ort_mapping *mapping, size_t size);
void ort_spill_free(ort_mapping *mapping, void *bytes);

/* The folder for large temporary files ($TMPDIR or /var/tmp); and a new unlinked file in it, or -1 with errno set. */
const char *ort_spill_folder(void);
int ort_spill_open(void);
/* Reserves and maps `size` bytes of a file from ort_spill_open. NULL on failure, with any file error in `*failure`. */
void *ort_spill_map(int file, size_t size, int *failure);

/* If an out-of-memory `status` was caused by a temporary file, returns an I/O error that says so; else `status`. */
ORTHANT_MUST_USE ort_status ort_budget_explain(const ort_budget *budget, ort_status status, ort_error *err);

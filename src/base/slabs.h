/* slabs.h: allocates small pieces of memory from a few shared, memory-mapped temporary files. It serves results that
 * exceed the memory budget, since thousands of small ones cannot each have a file. Thread-safe. */
#pragma once

#include <pthread.h>
#include <stddef.h>

enum { ORTHANT_LARGEST_PIECE = 1 << 20 };

/* A pool of mapped files. A zeroed struct is empty, and the files are released once every piece is given back. */
typedef struct ort_slabs {
    pthread_mutex_t lock;
    struct ort_slab_state *state;
} ort_slabs;

/* Allocates uninitialised, cache-line aligned bytes, and rounds `*size` up to the size allocated. Returns NULL on
 * failure; `*failure` is then the errno if a temporary file was the cause. */
void *ort_slabs_take(ort_slabs *slabs, size_t *size, int *failure);
/* Frees a piece. `size` must be the rounded size that ort_slabs_take reported. */
void ort_slabs_give_back(ort_slabs *slabs, void *piece, size_t size);

/* slabs.h: small pieces of memory that have spilled. They share a few mapped temporary files, since thousands of small
 * results cannot each have a file. Threads may share the slabs. */
#pragma once

#include <pthread.h>
#include <stddef.h>

enum { ORTHANT_LARGEST_PIECE = 1 << 20 };

/* All zeros is empty, and it holds nothing once every piece has been given back. */
typedef struct ort_slabs {
    pthread_mutex_t lock;
    struct ort_slab_state *state;
} ort_slabs;

/* Unset bytes on a cache line, and rounds `*size` up to their number. NULL without memory; `*failure` is then the errno
 * if a temporary file was the cause. */
void *ort_slabs_take(ort_slabs *slabs, size_t *size, int *failure);
/* `size` is the rounded one. */
void ort_slabs_give_back(ort_slabs *slabs, void *piece, size_t size);

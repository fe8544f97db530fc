#include "base/slabs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"

/* A piece's size is a power of two. */
enum { SMALLEST_BITS = 7, SIZES = 14, FIRST_SLAB = 4 * ORTHANT_LARGEST_PIECE, MOST_DOUBLINGS = 4 };
_Static_assert(1 << (SMALLEST_BITS + SIZES - 1) == ORTHANT_LARGEST_PIECE, "a list for each size");

typedef struct ort_slab_state {
    ort_buffer slabs; /* the address of each */
    /* The addresses of the pieces that were given back. They are not linked through the pieces, because a forked child
     * shares those pages with its parent. */
    ort_buffer unused[SIZES];
    uint8_t *next; /* of the last slab */
    size_t room, taken;
} state;

static size_t slab_size(size_t number) { return (size_t)FIRST_SLAB << ORTHANT_MIN(number, (size_t)MOST_DOUBLINGS); }

static bool add_slab(state *self, int *failure) {
    size_t size = slab_size(self->slabs.size / sizeof(void *));
    int file = ort_spill_open();
    uint8_t *slab = ort_spill_map(file, size, failure);
    if (file >= 0) close(file);
    if (!slab) return false;
    ort_buffer_add(&self->slabs, &slab, sizeof slab);
    if (self->slabs.failed) {
        munmap(slab, size);
        return false;
    }
    self->next = slab;
    self->room = size;
    return true;
}

static ort_buffer *unused_of(state *self, size_t size) { return &self->unused[__builtin_ctzll(size) - SMALLEST_BITS]; }

static void *take(state *self, size_t size, int *failure) {
    ort_buffer *unused = unused_of(self, size);
    void *piece;
    if (unused->size) {
        unused->size -= sizeof piece;
        memcpy(&piece, unused->bytes + unused->size, sizeof piece);
    } else {
        if (size > self->room && !add_slab(self, failure)) return NULL;
        piece = self->next;
        self->next += size;
        self->room -= size;
    }
    self->taken++;
    return piece;
}

static void close_if_unused(ort_slabs *slabs) {
    state *self = slabs->state;
    if (!self || self->taken) return;
    for (size_t i = 0; i < self->slabs.size / sizeof(void *); i++)
        munmap(((void **)self->slabs.bytes)[i], slab_size(i));
    ort_buffer_free(&self->slabs);
    for (size_t i = 0; i < SIZES; i++) ort_buffer_free(&self->unused[i]);
    free(self);
    slabs->state = NULL;
}

void *ort_slabs_take(ort_slabs *slabs, size_t *size, int *failure) {
    size_t rounded = (size_t)1 << SMALLEST_BITS;
    while (rounded < *size) rounded *= 2;
    *size = rounded;
    pthread_mutex_lock(&slabs->lock);
    if (!slabs->state) slabs->state = calloc(1, sizeof *slabs->state);
    void *piece = slabs->state ? take(slabs->state, rounded, failure) : NULL;
    close_if_unused(slabs);
    pthread_mutex_unlock(&slabs->lock);
    return piece;
}

/* If the free list cannot grow, the piece is simply never reused. */
void ort_slabs_give_back(ort_slabs *slabs, void *piece, size_t size) {
    pthread_mutex_lock(&slabs->lock);
    ort_buffer_add(unused_of(slabs->state, size), &piece, sizeof piece);
    slabs->state->taken--;
    close_if_unused(slabs);
    pthread_mutex_unlock(&slabs->lock);
}

/* catalogue.h: records which packs of a dataset are on tape, and where. docs/reference/format.md has the bytes. */
#pragma once

#include "base/arena.h"
#include "base/hashset.h"
#include "store/object.h"

enum { ORTHANT_PACK_FAMILIES = 64 };

/* A range of an archived pack that also has a copy in the dataset's own store, as a grid's coordinates do. */
typedef struct ort_kept_part {
    uint64_t offset;
    ort_ref copy;
} ort_kept_part;

typedef struct ort_archived_pack {
    uint64_t object, size;
    uint64_t sequence; /* increases in the order in which packs were archived */
    unsigned family;   /* the same for packs that start with the same column */
    size_t kept_count;
    const ort_kept_part *kept; /* the ranges with copies off tape, sorted by offset */
} ort_archived_pack;

/* The list of a dataset's archived packs. A zeroed struct is an empty one. */
typedef struct ort_catalogue {
    const char *location; /* the archive's folder or bucket */
    uint64_t next_sequence;
    ort_buffer packs; /* ort_archived_pack items, sorted by sequence */
    ort_hashset by_object;
    ort_arena arena;
} ort_catalogue;

static inline size_t ort_catalogue_count(const ort_catalogue *catalogue) {
    return catalogue->packs.size / sizeof(ort_archived_pack);
}
static inline const ort_archived_pack *ort_catalogue_at(const ort_catalogue *catalogue, size_t i) {
    return (const ort_archived_pack *)catalogue->packs.bytes + i;
}

/* Whether `location` is s3://BUCKET/PATH or an absolute path, with only characters that are safe in a shell. */
bool ort_is_archive_location(const char *location);

/* Loads a catalogue into the zeroed `out`; an empty `ref` leaves it so. The caller frees it, even after a failure. */
ORTHANT_MUST_USE ort_status ort_catalogue_load(ort_store *store, const ort_ref *ref, ort_catalogue *out,
                                               ort_error *err);
/* Returns the catalogue's entry for `object`, or NULL if it is not archived. */
const ort_archived_pack *ort_catalogue_find(const ort_catalogue *catalogue, uint64_t object);
/* Returns the part of the pack with a copy off tape that holds the whole range, or NULL. */
const ort_kept_part *ort_kept_part_of(const ort_archived_pack *pack, uint64_t offset, uint64_t size);
/* Adds a pack to the catalogue. `pack->kept` is borrowed, not copied. */
ORTHANT_MUST_USE ort_status ort_catalogue_add(ort_catalogue *catalogue, const ort_archived_pack *pack, ort_error *err);
/* Writes the catalogue to the writer's index object, flushes that, and sets `out` to its reference. */
ORTHANT_MUST_USE ort_status ort_catalogue_write(const ort_catalogue *catalogue, ort_object_writer *writer, ort_ref *out,
                                                ort_error *err);
void ort_catalogue_free(ort_catalogue *catalogue);

/* column.h: a column's record in the directory of a dataset. */
#pragma once

#include "base/calendar.h"
#include "codec/chunk.h"
#include "tree/index.h"

/* The hidden column behind `row.file`. No file's column can have this name. */
#define ORTHANT_FILE_COLUMN ".file"

/* A column of lists nested `depth` deep has that many streams of lengths, outermost first, then one of
 * values. Each stream has a chunk for each leaf. */
typedef struct ort_stream {
    ort_entry root;
    uint64_t digest; /* of the chunks and their places: streams with equal digests hold the same */
} ort_stream;

/* These numbers are part of the format. */
typedef enum ort_role { ORTHANT_PLAIN, ORTHANT_TIME, ORTHANT_LONGITUDE } ort_role;

/* How far a variable's values may be from their originals. All zeros is lossless. */
typedef struct ort_loss {
    double bound;       /* as promised */
    double allowance;   /* the part of that which was left for this rounding by any before it */
    char transform[64]; /* its name */
    double error;       /* as it is, at worst. It is not in the record, but from the root's abstract */
} ort_loss;

/* What a variable of a grid has beyond a column of events. A coordinate is a variable with its dimension's name. */
typedef struct ort_variable_facts {
    unsigned rank;
    uint16_t dimensions[ORTHANT_MAX_DIMENSIONS]; /* numbers of the dataset's */
    ort_role role;
    ort_clock clock;      /* of a time, and of its bounds: the values are stored as the file had them */
    ort_dtype file_dtype; /* before unpacking, and uint8 for strings of chars; for export */
    unsigned position;    /* among the variables, as the files had them */
    ort_loss loss;
} ort_variable_facts;

typedef struct ort_column {
    const char *name;
    const char *attributes; /* a JSON object, or "" */
    ort_dtype dtype;
    unsigned depth;
    ort_stream *streams;
    ort_variable_facts facts; /* these two are for grids only */
    ort_layout layout;        /* of one cell, if the rank is 0 */
} ort_column;

/* What one chunk adds to its stream's digest. */
static inline uint64_t ort_chunk_digest(uint64_t code, const ort_ref *chunk) {
    return chunk->size ? ort_hash_mix(ort_hash_mix(1, code), chunk->checksum) : 0;
}

void ort_column_write(const ort_column *column, bool of_grid, ort_buffer *out);
/* False without memory. Damage shows in `cursor->failed`. */
ORTHANT_MUST_USE bool ort_column_read(ort_cursor *cursor, bool of_grid, ort_arena *arena, ort_column *out);

/* "list<float32>" */
typedef struct ort_type_text {
    char text[80];
} ort_type_text;
ort_type_text ort_column_type_text(ort_dtype dtype, unsigned depth);

/* Whether a chunk's values can be a bool column's. The kernels count truths by adding them. */
bool ort_holds_bools(const ort_values *chunk);

/* ort_chunk_decode for verified `bytes` that must hold `count` values, with a message that names the object. */
ORTHANT_MUST_USE ort_status ort_decode_whole(ort_codec *codec, const ort_store *store, const ort_ref *ref,
                                             ort_cursor chunk, uint64_t count, ort_strings *pool, ort_chunk *out,
                                             ort_error *err);
/* The same for the bytes of an index's entry. They may be a patch, whose bases are then read. */
ORTHANT_MUST_USE ort_status ort_decode_stored(ort_codec *codec, ort_store *store, const ort_ref *ref,
                                              const uint8_t *bytes, uint64_t count, ort_strings *pool, ort_chunk *out,
                                              ort_error *err);

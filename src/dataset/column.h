/* column.h: the stored description of one column of events or variable of a grid, and the decoding of its chunks. */
#pragma once

#include "base/calendar.h"
#include "codec/chunk.h"
#include "tree/index.h"

/* The name of the hidden column behind `row.file`. No column of an input file can have this name. */
#define ORTHANT_FILE_COLUMN ".file"

/* One flat array of a column, with a chunk for each leaf. A column of lists nested `depth` deep has that many streams
 * of lengths, outermost first, then one stream of values. */
typedef struct ort_stream {
    ort_entry root;
    uint64_t digest; /* hash of the chunks and their positions; equal digests mean equal contents */
} ort_stream;

/* The special meaning of a grid variable, if any. These numbers are stored in datasets, so they must not change. */
typedef enum ort_role { ORTHANT_PLAIN, ORTHANT_TIME, ORTHANT_LONGITUDE } ort_role;

/* How far a lossy variable's values may be from their originals. A zeroed struct means lossless. */
typedef struct ort_loss {
    double bound;       /* the promised bound on the absolute error */
    double allowance;   /* the part of `bound` that earlier roundings left for this one */
    char transform[64]; /* the name of the lossy transform */
    double error;       /* the actual largest error; not stored here, but copied from the index's root */
} ort_loss;

/* The extra description that a grid's variable has. A coordinate is a variable named after its dimension. */
typedef struct ort_variable_facts {
    unsigned rank;
    uint16_t dimensions[ORTHANT_MAX_DIMENSIONS]; /* indices into the dataset's dimensions */
    ort_role role;
    ort_clock clock;      /* the units of a time or its bounds; the values are stored as the file had them */
    ort_dtype file_dtype; /* for export: the file's type before unpacking (uint8 for char strings) */
    unsigned position;    /* its position among the variables of the source files */
    ort_loss loss;
} ort_variable_facts;

typedef struct ort_column {
    const char *name;
    const char *attributes; /* a JSON object, or "" */
    ort_dtype dtype;
    unsigned depth;
    ort_stream *streams;
    ort_variable_facts facts; /* `facts` and `layout` are for grids only */
    ort_layout layout;        /* a variable of rank 0 has a layout of one cell */
} ort_column;

/* Returns the contribution of the chunk at leaf `code` to its stream's digest. */
static inline uint64_t ort_chunk_digest(uint64_t code, const ort_ref *chunk) {
    return chunk->size ? ort_hash_mix(ort_hash_mix(1, code), chunk->checksum) : 0;
}

void ort_column_write(const ort_column *column, bool of_grid, ort_buffer *out);
/* Parses a column's record. Returns false when out of memory, and sets `cursor->failed` if it is damaged. */
ORTHANT_MUST_USE bool ort_column_read(ort_cursor *cursor, bool of_grid, ort_arena *arena, ort_column *out);

/* A column's type as text, such as "list<float32>". */
typedef struct ort_type_text {
    char text[80];
} ort_type_text;
ort_type_text ort_column_type_text(ort_dtype dtype, unsigned depth);

/* Whether a decoded chunk holds only 0 and 1, as a bool column must: the kernels count true values by adding them. */
bool ort_holds_bools(const ort_values *chunk);

/* Decodes a verified chunk that is not a patch, and checks that it has `count` values. Errors name the object. */
ORTHANT_MUST_USE ort_status ort_decode_whole(ort_codec *codec, const ort_store *store, const ort_ref *ref,
                                             ort_cursor chunk, uint64_t count, ort_strings *pool, ort_chunk *out,
                                             ort_error *err);
/* Decodes the verified `bytes` of `ref` into `count` values. If they are a patch, it also reads the bases. */
ORTHANT_MUST_USE ort_status ort_decode_stored(ort_codec *codec, ort_store *store, const ort_ref *ref,
                                              const uint8_t *bytes, uint64_t count, ort_strings *pool, ort_chunk *out,
                                              ort_error *err);

/* column_writer.h: writes one column of an event table. It buffers ("stages") rows until a leaf is full, encodes the
 * leaf onto a stripe (a run of chunks for the next pack), and indexes the stripe once that pack is stored.
 *
 * Different columns may take rows on different threads at once. */
#pragma once

#include "codec/chunk.h"
#include "dataset/dataset.h"
#include "formats/batch.h"

typedef struct ort_stream_writer {
    ort_dtype dtype; /* the type of the staged values */
    size_t count;
    ort_buffer staged, states; /* `states` is empty while no value is missing */
    ort_buffer stripe;         /* encoded chunks, waiting for the next pack */
    ort_buffer pending;        /* those chunks' leaf codes and entries, with offsets into the stripe */
    uint64_t stripe_offset;    /* the stripe's offset in the pack */
    ort_index_builder index;
    const ort_entry *earlier_root; /* the index before an append; NULL if the column is new */
    ort_entry earlier_leaf;        /* the old entry of the first leaf that an append rewrites */
} ort_stream_writer;

typedef struct ort_column_writer {
    ort_column column;
    const char *first_source; /* the first source with this column, for messages; NULL if already stored */
    size_t rows;              /* rows staged for the current leaf */
    uint64_t first_leaf;      /* the first leaf that an append writes */
    bool has_long_ints;       /* it holds ints beyond 2^53, so it must not widen to float */
    ort_strings strings;
    ort_stream_writer *streams;
} ort_column_writer;

/* Makes a writer for a field, allocating its fixed-size parts in `arena`. Returns NULL when out of memory. */
ort_column_writer *ort_column_writer_make(const ort_field *field, ort_arena *arena);
void ort_column_writer_free(ort_column_writer *writer);

/* Prepares to append after the first `rows` rows of a stored column: all its rows, or else a whole number of leaves. If
 * the last of those leaves is only partly filled, its rows are staged again. */
ORTHANT_MUST_USE ort_status ort_column_writer_resume(ort_column_writer *writer, const ort_column *stored,
                                                     const ort_layout *layout, uint64_t rows,
                                                     ort_object_writer *objects, ort_codec *codec, ort_error *err);

/* Stages rows [first, first + count) of a batch, starting at row `position` of the current leaf. */
ORTHANT_MUST_USE ort_status ort_column_writer_add(ort_column_writer *writer, size_t position, const ort_field *field,
                                                  const ort_field_data *data, size_t first, size_t count,
                                                  ort_error *err);

/* Encodes the staged values as the leaf `code`, which has `rows` rows. */
ORTHANT_MUST_USE ort_status ort_column_writer_end_leaf(ort_column_writer *writer, uint64_t code, size_t rows,
                                                       ort_codec *codec, ort_error *err);

/* Call after ending a last leaf that is only partly filled. Where an append has added little to it, stores its chunks
 * as patches instead of in the stripes. All columns share `stored`, so that equal patches are stored once. */
ORTHANT_MUST_USE ort_status ort_column_writer_patch_leaf(ort_column_writer *writer, const ort_layout *layout,
                                                         ort_object_writer *objects, ort_codec *codec,
                                                         ort_hashset *stored, uint64_t *bytes_written, ort_error *err);

/* Adds the stripes' chunks to the index as parts of the object `pack`, and empties the stripes. */
ORTHANT_MUST_USE ort_status ort_column_writer_end_pack(ort_column_writer *writer, uint64_t pack,
                                                       ort_object_writer *objects, ort_error *err);

/* Finishes the indexes, which completes `writer->column`. After a resume, `earlier` is the layout it started from. */
ORTHANT_MUST_USE ort_status ort_column_writer_finish(ort_column_writer *writer, const ort_layout *layout,
                                                     const ort_layout *earlier, ort_object_writer *objects,
                                                     ort_error *err);

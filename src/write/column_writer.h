/* column_writer.h: one column of an event table that is being built. It stages rows until a leaf is full,
 * encodes the leaf into its stripes, and indexes those once their pack is stored.
 *
 * Different columns may take rows on different threads at once. */
#pragma once

#include "codec/chunk.h"
#include "dataset/dataset.h"
#include "formats/batch.h"

typedef struct ort_stream_writer {
    ort_dtype dtype; /* of what is staged */
    size_t count;
    ort_buffer staged, states; /* `states` is empty while all are present */
    ort_buffer stripe;         /* chunks for the next pack */
    ort_buffer pending;        /* their codes and entries, with offsets into the stripe */
    uint64_t stripe_offset;    /* where the pack puts the stripe */
    ort_index_builder index;
    const ort_entry *earlier_root; /* NULL unless the dataset had the column */
    ort_entry earlier_leaf;        /* the first that an append writes again */
} ort_stream_writer;

typedef struct ort_column_writer {
    ort_column column;
    const char *first_source; /* for messages; NULL if the dataset had it already */
    size_t rows;              /* staged, of the current leaf */
    uint64_t first_leaf;      /* that an append writes */
    bool has_long_ints;       /* see long_ints.h */
    ort_strings strings;
    ort_stream_writer *streams;
} ort_column_writer;

/* Its fixed parts go into `arena`. NULL without memory. */
ort_column_writer *ort_column_writer_make(const ort_field *field, ort_arena *arena);
void ort_column_writer_free(ort_column_writer *writer);

/* Goes on from the first `rows` rows of a stored column: all of them, or else some whole leaves. A partial leaf among
 * them is staged again. */
ORTHANT_MUST_USE ort_status ort_column_writer_resume(ort_column_writer *writer, const ort_column *stored,
                                                     const ort_layout *layout, uint64_t rows,
                                                     ort_object_writer *objects, ort_codec *codec, ort_error *err);

/* Stages rows [first, first + count) of a batch from row `position` of the current leaf. */
ORTHANT_MUST_USE ort_status ort_column_writer_add(ort_column_writer *writer, size_t position, const ort_field *field,
                                                  const ort_field_data *data, size_t first, size_t count,
                                                  ort_error *err);

/* Encodes what is staged as the leaf `code`, which has `rows` rows. */
ORTHANT_MUST_USE ort_status ort_column_writer_end_leaf(ort_column_writer *writer, uint64_t code, size_t rows,
                                                       ort_codec *codec, ort_error *err);

/* After the last leaf of `layout` has ended partial: takes its chunks out of the stripes where an append has added so
 * little that they are stored as patches. `stored` remembers those of all columns, so that equal ones are stored once.
 */
ORTHANT_MUST_USE ort_status ort_column_writer_patch_leaf(ort_column_writer *writer, const ort_layout *layout,
                                                         ort_object_writer *objects, ort_codec *codec,
                                                         ort_hashset *stored, uint64_t *bytes_written, ort_error *err);

/* Indexes the stripes as parts of `pack`, and empties them. */
ORTHANT_MUST_USE ort_status ort_column_writer_end_pack(ort_column_writer *writer, uint64_t pack,
                                                       ort_object_writer *objects, ort_error *err);

/* Completes `writer->column`. `earlier` is the layout that it was resumed from, if it was. */
ORTHANT_MUST_USE ort_status ort_column_writer_finish(ort_column_writer *writer, const ort_layout *layout,
                                                     const ort_layout *earlier, ort_object_writer *objects,
                                                     ort_error *err);

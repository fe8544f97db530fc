/* table_writer.h: turns batches of events into the next version of a dataset.
 *
 * Ownership: the dataset must outlive the writer. Closing a writer that has not committed removes what it
 * stored. */
#pragma once

#include <jansson.h>

#include "dataset/dataset.h"
#include "formats/batch.h"

typedef struct ort_table_writer ort_table_writer;

typedef struct ort_table_options {
    bool append;        /* keep the rows of the dataset's current version */
    uint64_t leaf_rows; /* 0: chosen from the first batch. An append keeps the dataset's */
    uint64_t memory;
    int threads;
    bool adding;          /* the batches hold new columns for all the rows of the current version, whose others stay */
    bool deferring;       /* the batches hold no values: see dataset/deferred.h */
    uint64_t pack_bytes;  /* 0: the dataset's if its rows stay, or else the default */
    const json_t *groups; /* of columns with packs of their own: see dataset/packing.h. NULL: likewise */
    uint64_t replaced_rows; /* an append leaves out this many last rows, from the start of a leaf */
} ort_table_options;

/* What a pack may take, where the options name both its size and the groups. */
uint64_t ort_table_pack_bytes(const ort_table_options *options);

typedef struct ort_table_size {
    uint64_t rows, bytes_written;
    size_t columns;
} ort_table_size;

ORTHANT_MUST_USE ort_status ort_table_writer_open(ort_dataset *dataset, const ort_table_options *options,
                                                  ort_table_writer **out, ort_error *err);

/* Declares the fields of the batches that follow. `source` is for messages. */
ORTHANT_MUST_USE ort_status ort_table_writer_declare(ort_table_writer *writer, const ort_batch *schema,
                                                     const char *source, ort_error *err);
/* While deferring: marks the lists declared so far whose names start with `prefix` as unaligned. */
void ort_table_writer_allow_unequal_lengths(ort_table_writer *writer, const char *prefix);
ORTHANT_MUST_USE ort_status ort_table_writer_add(ort_table_writer *writer, const ort_batch *batch, ort_error *err);
ORTHANT_MUST_USE ort_status ort_table_writer_commit(ort_table_writer *writer, const ort_buffer *provenance,
                                                    ort_error *err);

/* Those that the commit publishes, or that closing without one removes. */
ort_object_writer *ort_table_writer_objects(ort_table_writer *writer);
ort_table_size ort_table_writer_size(const ort_table_writer *writer);
void ort_table_writer_close(ort_table_writer *writer); /* NULL is allowed */

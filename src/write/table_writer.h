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
    uint64_t leaf_rows; /* rows in a leaf; 0 chooses from the first batch. Appends keep the dataset's */
    uint64_t memory;
    int threads;
    bool adding;            /* the batches hold new columns for the existing rows */
    bool deferring;         /* store only names and types; the values stay in the source files */
    uint64_t pack_bytes;    /* pack size; 0 for the dataset's own if its rows stay, or else the default */
    const json_t *groups;   /* groups of columns with their own packs; NULL chooses as for `pack_bytes` */
    uint64_t replaced_rows; /* an append replaces this many last rows, from a leaf's start */
} ort_table_options;

/* Returns the size of pack to write: the options' own or the default, reduced to fit the memory for all groups. */
uint64_t ort_table_pack_bytes(const ort_table_options *options);

typedef struct ort_table_size {
    uint64_t rows, bytes_written;
    size_t columns;
} ort_table_size;

ORTHANT_MUST_USE ort_status ort_table_writer_open(ort_dataset *dataset, const ort_table_options *options,
                                                  ort_table_writer **out, ort_error *err);

/* Declares the fields of the batches that follow. `source` names their origin in error messages. */
ORTHANT_MUST_USE ort_status ort_table_writer_declare(ort_table_writer *writer, const ort_batch *schema,
                                                     const char *source, ort_error *err);
/* With `deferring`: records that the lists declared so far whose names start with `prefix` may differ in length. */
void ort_table_writer_allow_unequal_lengths(ort_table_writer *writer, const char *prefix);
ORTHANT_MUST_USE ort_status ort_table_writer_add(ort_table_writer *writer, const ort_batch *batch, ort_error *err);
ORTHANT_MUST_USE ort_status ort_table_writer_commit(ort_table_writer *writer, const ort_buffer *provenance,
                                                    ort_error *err);

/* Returns the writer's objects. A commit publishes them, and closing without a commit removes them. */
ort_object_writer *ort_table_writer_objects(ort_table_writer *writer);
ort_table_size ort_table_writer_size(const ort_table_writer *writer);
void ort_table_writer_close(ort_table_writer *writer); /* NULL is allowed */

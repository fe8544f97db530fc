/* rows.h: a table that is made a batch at a time. Every writer of tables takes one. */
#pragma once

#include "base/scope.h"
#include "formats/batch.h"
#include "formats/grid.h"

/* One column of the coming batch. Adding to it never raises, so threads may each take a column. */
typedef struct ort_rows_column {
    ort_field field;
    uint64_t digest; /* of the stored stream (for a list, its lengths) that it copies; else 0 */
    bool is_stray;   /* a list whose lengths are not those of the collection that its prefix names */
    bool is_wide;    /* integers that are below 0 and from 2^63 up, which no 64-bit type holds */
    size_t count;    /* of values */
    ort_buffer offsets[ORTHANT_MAX_LIST_DEPTH]; /* of lists */
    ort_buffer values, text;
    ort_buffer present, absent; /* a byte for each value, and for each row; short where the rest is as usual */
} ort_rows_column;

typedef struct ort_rows ort_rows;
struct ort_rows {
    ort_scope *scope;
    const char *name, *attributes;
    const char *origin;   /* what a dataset of these rows calls its source */
    ort_dataset *dataset; /* whose events they are; else NULL */
    json_t *edges;        /* of a histogram, whose rows are the bins of each group; else NULL */
    ort_rows_column *columns;
    size_t column_count;
    ort_hashset by_name; /* the number of each column, plus one */
    /* Adds some rows to every column and counts them in `filled`. False at the end. */
    bool (*fill)(ort_rows *rows);
    void *source;
    size_t filled;
    uint64_t given;
    ort_batch batch; /* of the columns that are not left out */
    bool without_lists, is_of_results;
    size_t most_bytes;        /* a batch ends once it has these */
    double share_of_progress; /* the fraction of the operation's progress that these rows count for */
};

ort_rows *ort_rows_make(ort_scope *scope, const char *name, size_t most_columns, bool (*fill)(ort_rows *),
                        void *source);
ort_rows_column *ort_rows_add_column(ort_rows *rows, ort_field field);
/* NULL if there is none. */
ort_rows_column *ort_rows_find_column(const ort_rows *rows, const char *name);
/* Tells the user which columns `format` cannot hold. Call it before the first batch. */
void ort_rows_leave_out_lists(ort_rows *rows, const char *format);
/* Makes each wide column one of strings, with the decimal digits. Call it before the first batch. */
void ort_rows_spell_wide_integers(ort_rows *rows);
/* Sets the batch's fields. Call it after the last column has been added, if they are needed before the first batch. */
void ort_rows_describe(ort_rows *rows);
/* Valid until the next call. NULL at the end. */
const ort_batch *ort_rows_next(ort_rows *rows);

void ort_rows_put_list(ort_rows_column *column, unsigned level, int64_t length);
/* `values` must be of the column's type. Floats that are not present become NaN. */
void ort_rows_put(ort_rows_column *column, const ort_values *values, size_t first, size_t count);
/* Rows [first, first + count) of lists with these offsets, or of plain values. */
void ort_rows_put_nested(ort_rows_column *column, const int64_t *const *offsets, const ort_values *items, size_t first,
                         size_t count);
/* Adds a time as ISO text to a column of strings. A NaN becomes a null. */
void ort_rows_put_moment(ort_rows_column *column, ort_calendar calendar, double moment);
/* A null, a NaN or an empty list. */
void ort_rows_put_missing(ort_rows_column *column);
/* Mark a value as null, or a row as lacking the column. Call each with rising numbers. */
void ort_rows_mark_null(ort_rows_column *column, size_t value);
void ort_rows_mark_absent(ort_rows_column *column, size_t row);

static inline ort_dtype ort_dtype_for(ort_type type) {
    return type == ORTHANT_BOOL    ? ORTHANT_DTYPE_BOOL
           : type == ORTHANT_INT   ? ORTHANT_DTYPE_INT64
           : type == ORTHANT_FLOAT ? ORTHANT_DTYPE_FLOAT64
                                   : ORTHANT_DTYPE_STRING;
}

/* A row for each cell of the largest variable, in C order. Times become ISO text. */
ort_rows *ort_rows_of_grid(ort_scope *scope, ort_grid *grid);

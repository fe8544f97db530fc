/* table.h: prints text in aligned columns. To start a table, zero the struct and set `columns`. */
#pragma once

#include "base/format.h"

typedef struct ort_table {
    size_t columns;
    uint64_t left_aligned; /* bit i is set if column i is left-aligned */
    ort_buffer cells;      /* the cells' texts, each NUL-terminated, row by row */
} ort_table;

void ort_table_add(ort_table *table, const char *text, size_t size);
void ort_table_print(ort_table *table, const char *format, ...) ORTHANT_PRINTF(2, 3);
/* Writes the table, indented, and frees it. */
void ort_table_finish(ort_table *table, FILE *file);

/* deferred.h: a query on files is compiled once to learn which columns it names, and again when they are stored. */
#pragma once

#include "compile/context.h"
#include "dataset/deferred.h"

/* Notes that `column`, which may be NULL, must be stored if it is still only in its files. Returns it. */
const ort_column *ort_want_column(ort_compiler *c, ort_dataset *dataset, const ort_column *column);
/* Asks for what it takes to be sure of a collection's lengths at `depth`. Its members are the columns from position
 * `first` to `end`, and `leader` was chosen by what is stored of them so far. */
void ort_want_lengths(ort_compiler *c, const char *name, size_t first, size_t end, unsigned depth,
                      const ort_column *leader);
/* Stores all that was asked for. */
void ort_store_wanted(ort_compiler *c);

/* import.h: a stream of Arrow's C interface as batches. Columns are nulls, bools, numbers or strings, inside any lists.
 * Values are borrowed where they lie; what is not in a batch's layout is converted. */
#pragma once

#include "base/scope.h"
#include "formats/batch.h"
#include "orthant_arrow.h"

typedef struct ort_arrow_import {
    ort_scope *scope;
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    struct ArrowArray array;
    const char *note; /* the schema's metadata under "orthant", or "" */
    ort_batch batch;
    ort_arena converted; /* for the current batch */
} ort_arrow_import;

/* Reads the schema into `batch`. The stream is borrowed until the scope ends. */
ort_arrow_import *ort_arrow_import_open(ort_scope *scope, struct ArrowArrayStream *stream);
/* Valid until the next call. NULL at the end. */
const ort_batch *ort_arrow_import_next(ort_arrow_import *import);

/* files.h: the JSON files that a query names, each read once while it compiles. */
#pragma once

#include <jansson.h>

#include "compile/operations.h"

typedef struct ort_calibration_file {
    const char *name; /* as the query wrote it */
    /* The document. A file may hold hundreds of corrections, so the "data" of each is left unparsed: in its place
     * is an array of one number, for ort_parse_deferred. Infinity and NaN, which JSON lacks, are strings. */
    json_t *outline;
    ort_buffer text, spans;
    json_t *deferred;                   /* the last that was asked for */
    struct ort_correction *corrections; /* those that the query has used */
    struct ort_calibration_file *next;
} ort_calibration_file;

ort_calibration_file *ort_read_calibration_file(ort_compiler *c, const char *name);
/* Borrowed until the next call. */
const json_t *ort_parse_deferred(ort_compiler *c, ort_calibration_file *file, const json_t *data);

ort_val ort_compile_certified(ort_compiler *c, ort_call *call);

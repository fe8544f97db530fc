/* reading.h: what the grid files of one build share: the user's choices, memory, messages and open handles. */
#pragma once

#include <jansson.h>

#include "base/child.h"
#include "base/strings.h"

enum { ORTHANT_OPEN_FILES = 32 };

/* Set the members up to `context`, and call ort_reading_start. */
typedef struct ort_reading {
    bool ignore_valid_range;
    int threads;
    uint64_t memory; /* for cells that are read before they are asked for */
    void (*on_message)(void *context, const char *message);
    void *context;

    uint64_t memory_used;
    json_t *globs;       /* of --columns: each is a key, and true once it has matched */
    json_t *masked;      /* for each variable, how many cells its valid range has masked */
    json_t *numeric;     /* as keys, the units of times that stay numbers, since the dataset has them so */
    json_t *in_float64;  /* as keys, the variables that are unpacked in float64, since the dataset has them so */
    json_t *said;        /* the messages so far, as keys */
    const char *culprit; /* the file that could not be read */
    ort_strings strings;
    ort_python zarr;
    struct ort_array_file *open_files[ORTHANT_OPEN_FILES]; /* the last to be read comes first */
} ort_reading;

/* Each of `columns` is a list of globs with commas between. */
ORTHANT_MUST_USE ort_status ort_reading_start(ort_reading *reading, const char *const *columns, size_t count,
                                              ort_error *err);
/* Close the files first. */
void ort_reading_finish(ort_reading *reading);

/* Sends a message to the user, once however many files repeat it. `path` may be NULL. */
void ort_reading_say(ort_reading *reading, const char *path, const char *format, ...) ORTHANT_PRINTF(3, 4);
/* Whether --columns takes a variable. */
bool ort_reading_wants(ort_reading *reading, const char *name);
ORTHANT_MUST_USE ort_status ort_reading_count_masked(ort_reading *reading, const char *name, uint64_t count,
                                                     ort_error *err);
/* Names the file in a failure, and sets `culprit` if the status is ORTHANT_BAD_DATA. */
ORTHANT_MUST_USE ort_status ort_reading_blame(ort_reading *reading, const char *path, ort_status status,
                                              ort_error *err);

/* A JSON string of any bytes: what is not UTF-8 is taken as Latin-1. NULL without memory. */
json_t *ort_json_text(const char *text, size_t size);

/* driver.h: tape drivers move batches of packs between tape and the archive's folder or bucket, where they can be read
 * and written as in any store. docs/reference/tape-details.md explains each verb. Not thread-safe. */
#pragma once

#include "store/object.h"

typedef enum ort_tape_verb {
    ORTHANT_TAPE_LOCATE,
    ORTHANT_TAPE_STAGE,
    ORTHANT_TAPE_POLL,
    ORTHANT_TAPE_RELEASE,
    ORTHANT_TAPE_MIGRATE,
    ORTHANT_TAPE_REMOVE,
} ort_tape_verb;

typedef enum ort_tape_state {
    ORTHANT_PACK_MISSING,
    ORTHANT_PACK_ON_DISK, /* on disk, and not yet on tape */
    ORTHANT_PACK_ON_TAPE,
    ORTHANT_PACK_ON_BOTH,
    ORTHANT_PACK_RECALLING,
    ORTHANT_PACK_FAILED,
    ORTHANT_PACK_STATES,
} ort_tape_state;

static inline bool ort_is_readable(ort_tape_state state) {
    return state == ORTHANT_PACK_ON_DISK || state == ORTHANT_PACK_ON_BOTH;
}
static inline bool ort_is_on_tape(ort_tape_state state) {
    return state >= ORTHANT_PACK_ON_TAPE && state <= ORTHANT_PACK_RECALLING;
}

typedef struct ort_tape_file {
    uint64_t object;
    void *context;
    /* The members below are outputs of the verbs locate and poll. */
    ort_tape_state state;
    char tape[48]; /* the tape's label; empty if the driver does not report it */
    uint64_t position;
} ort_tape_file;

/* The driver's id for one stage (recall) request. It is empty if there is none, or else passes ort_is_stage_id. */
typedef struct ort_stage_id {
    char text[112];
} ort_stage_id;

bool ort_is_stage_id(const char *text);

typedef struct ort_tape_driver ort_tape_driver;

struct ort_tape_driver {
    /* Runs a verb on a batch of files. Stage writes the request's `id`; poll and release read it. */
    ort_status (*call)(ort_tape_driver *, ort_tape_verb, ort_tape_file *, size_t count, ort_stage_id *id, ort_error *);
    void (*close)(ort_tape_driver *);
    uint64_t days; /* how many days a recalled pack stays on disk, unless it is released */
};

/* Whether the archive is a folder, and not a bucket. */
static inline bool ort_is_archive_folder(const char *location) { return *location == '/'; }

/* Opens the driver for a valid archive location: Glacier for a bucket, or ORTHANT_TAPE_COMMAND for a folder. */
ORTHANT_MUST_USE ort_status ort_tape_driver_open(const char *location, ort_tape_driver **out, ort_error *err);
void ort_tape_driver_close(ort_tape_driver *driver); /* NULL is allowed */
/* Runs a verb on a buffer of ort_tape_file, which may be empty. `id` may be NULL if the verb does not use it. */
ORTHANT_MUST_USE ort_status ort_tape_call(ort_tape_driver *driver, ort_tape_verb verb, const ort_buffer *files,
                                          ort_stage_id *id, ort_error *err);

static inline size_t ort_tape_file_count(const ort_buffer *files) { return files->size / sizeof(ort_tape_file); }
static inline ort_tape_file *ort_tape_file_at(const ort_buffer *files, size_t i) {
    return (ort_tape_file *)files->bytes + i;
}
static inline void ort_tape_file_add(ort_buffer *files, uint64_t object, void *context) {
    ort_buffer_add(files, &(ort_tape_file){object, context}, sizeof(ort_tape_file));
}

/* Returns the seconds to wait before the next poll, after `waited` seconds in which nothing has arrived. */
static inline double ort_tape_patience(double waited) { return ORTHANT_MIN(0.02 + waited / 4, 60.0); }

/* The two drivers: one runs a site's own command, and the other uses S3 Glacier. */
ORTHANT_MUST_USE ort_status ort_tape_command_open(const char *folder, ort_tape_driver **out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_glacier_open(const char *location, ort_tape_driver **out, ort_error *err);

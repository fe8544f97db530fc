/* input_file.h: a file or a folder that a user gives as input, as the formats see it. Only local ones exist. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

enum { ORTHANT_FILE_HEAD = 512 };

typedef struct ort_input_file {
    const char *path; /* borrowed: its name in messages, and what libraries open */
    bool is_folder;
    uint64_t size;
    char head[ORTHANT_FILE_HEAD]; /* the first `head_size` bytes; a folder has none */
    size_t head_size;
    int fd;
} ort_input_file;

/* Close `out` after a failure too. The failures of these three calls do not name the file. */
ORTHANT_MUST_USE ort_status ort_input_file_open(const char *path, ort_input_file *out, ort_error *err);
/* Reads up to `*size` bytes, and sets it to how many there were. */
ORTHANT_MUST_USE ort_status ort_input_file_read(const ort_input_file *file, uint64_t offset, void *into, size_t *size,
                                                ort_error *err);
/* Whether a folder has a member of that name. */
ORTHANT_MUST_USE ort_status ort_input_file_has(const ort_input_file *file, const char *member, bool *has,
                                               ort_error *err);
void ort_input_file_close(ort_input_file *file);

/* A hash of the path, size and times of a file, or of every file in a folder. Any change to the file changes it. */
ORTHANT_MUST_USE ort_status ort_input_file_stamp(const char *path, uint64_t stamp[2], ort_error *err);

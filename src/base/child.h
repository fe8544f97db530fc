/* child.h: a child Python process, for the formats and services whose libraries are in Python.
 *
 * Both sides speak in messages. A message is two u64 sizes, then that much JSON (the note), then that many bytes.
 * python/orthant/messages.py is the other side. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/buffer.h"

typedef struct ort_python {
    pid_t pid;
    int socket; /* its standard input and output */
    int report; /* a pipe, on which a dying child names the cause, such as a missing package */
} ort_python;

/* Runs a module's __main__. The interpreter is the caller's, else ORTHANT_PYTHON, else the python3 beside this
 * executable, else the one on PATH. */
ORTHANT_MUST_USE ort_status ort_python_start(const char *module, ort_python *out, ort_error *err);

/* Reads exactly `size` bytes of a child's output; ORTHANT_NOT_FOUND at its end. A NULL `into` means no memory. */
ORTHANT_MUST_USE ort_status ort_python_receive(int fd, void *into, size_t size, ort_error *err);

/* Takes the reference to `note`, which is NULL without memory. ORTHANT_NOT_FOUND if the child has stopped listening. */
ORTHANT_MUST_USE ort_status ort_message_send(ort_python *child, json_t *note, const void *bytes, size_t size,
                                             ort_error *err);
/* Releases `*note` and puts the next one there. The caller then reads `*size` bytes with ort_python_receive.
 * ORTHANT_NOT_FOUND if the child has closed its output. */
ORTHANT_MUST_USE ort_status ort_message_receive(ort_python *child, json_t **note, uint64_t *size, ort_error *err);
/* Fails with a note's "status" and "error", if it has them. */
ORTHANT_MUST_USE ort_status ort_message_failure(const json_t *note, ort_error *err);
/* The failure for output that makes no sense. */
ort_status ort_python_out_of_step(ort_error *err);

/* Waits for a child that has closed its output, and fails unless it ended well. */
ORTHANT_MUST_USE ort_status ort_python_finish(ort_python *child, ort_error *err);
/* Ends a child that is still running; otherwise does nothing. */
void ort_python_stop(ort_python *child);

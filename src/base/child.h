/* child.h: a child Python that reads the formats whose libraries live there. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

typedef struct ort_python {
    pid_t pid;
    int socket; /* its standard input and output */
    int report; /* a pipe, for the one line with which it ends at a fault of the environment */
} ort_python;

/* Runs a module's __main__ and sends it `request`. The interpreter is the caller's, else ORTHANT_PYTHON, else the
 * python3 beside this executable, else the one on PATH. With a NULL request its input stays open, for ort_python_send.
 */
ORTHANT_MUST_USE ort_status ort_python_start(const char *module, const ort_buffer *request, ort_python *out,
                                             ort_error *err);

/* False after Ctrl-C, or if the child has stopped listening: ort_python_finish knows why. */
bool ort_python_send(ort_python *child, const void *bytes, size_t size);
/* Reads exactly `size` bytes of a child's output; ORTHANT_NOT_FOUND at its end. A NULL `into` means no memory. */
ORTHANT_MUST_USE ort_status ort_python_receive(int fd, void *into, size_t size, ort_error *err);

/* Waits for a child that has closed its output, and fails unless it ended well. */
ORTHANT_MUST_USE ort_status ort_python_finish(ort_python *child, ort_error *err);
/* Ends a child that is still running; otherwise does nothing. */
void ort_python_stop(ort_python *child);

/* extensions.h: the registry of user-supplied extensions, by kind and name. Thread-safe.
 *
 * Ownership: nothing is ever removed, so an extension stays valid until the process ends. */
#pragma once

#include "base/error.h"
#include "orthant_extensions.h"

typedef struct ort_extension_kind {
    const char *noun;     /* the kind's unique name, as messages show it */
    const char *built_in; /* the reserved built-in names, such as "kd, quadtree" */
    size_t size;          /* size of the kind's struct of callbacks */
} ort_extension_kind;

typedef struct ort_extension {
    const ort_extension_kind *kind;
    const char *name;
    const void *calls; /* a copy of the user's struct of callbacks */
    const struct ort_extension *earlier;
} ort_extension;

extern const ort_extension_kind ort_scheme_kind, ort_criterion_kind, ort_location_code_kind;

/* Registers a copy of `calls` under `name`. Pass NULL if the user left out a callback, to get the error for that. */
ORTHANT_MUST_USE ort_status ort_extension_add(const ort_extension_kind *kind, const char *name, const void *calls,
                                              ort_error *err);
/* Looks up a registered extension. If there is none, the error lists the built-in names. */
ORTHANT_MUST_USE ort_status ort_extension_find(const ort_extension_kind *kind, const char *name,
                                               const ort_extension **out, ort_error *err);

/* Calls the extension's callback as function(context, ..., err). An error message gets the extension's name. */
#define ORTHANT_EXTENSION_CALL(extension, type, function, err, ...) \
    ((err)->message[0] = 0, \
     ort_extension_blame( \
         extension, \
         ((const type *)(extension)->calls)->function(((const type *)(extension)->calls)->context, __VA_ARGS__, err), \
         err))
/* If `status` is a failure, names the extension in `err`. Failures but no-memory and interrupted become INVALID. */
ORTHANT_MUST_USE ort_status ort_extension_blame(const ort_extension *extension, ort_status status, ort_error *err);

/* orthant_extensions.h: lets a program register its own layouts and lossy transforms by name. docs/guides/extensions.md
 * has examples.
 *
 * Registering copies the name and the struct, and replaces any earlier entry of that name. The functions and their
 * context must last as long as the process, and may be called on several threads at once. A function that fails writes
 * a message in `err`; the call that needed it then fails too, and commits nothing. */
#ifndef ORTHANT_EXTENSIONS_H
#define ORTHANT_EXTENSIONS_H

#include "orthant.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* A scheme shapes a variable's tree, one level at a time from the leaves up. `join` gets the dimensions' names, their
 * lengths (`extent`) and the size of a node so far, and sets the `dimension` along which two such nodes are joined.
 * That must be `growing` (the one that appends extend) or one that the node does not yet cover. It is called until the
 * node covers every dimension but `growing`. */
typedef struct ort_scheme {
    ort_status (*join)(void *context, size_t rank, const char *const *names, size_t growing, const uint64_t *extent,
                       const uint64_t *node, size_t *dimension, ort_error *err);
    void *context;
} ort_scheme;

/* Statistics of a tree node. min, max and mean skip missing cells (NaN if all are). Later versions may add members. */
typedef struct ort_node_summary {
    const char *variable;
    uint64_t cells, missing;
    double min, max, mean;
} ort_node_summary;

/* A criterion decides whether a numeric node of 2 to 64 leaves is split into them, or stored as one chunk. */
typedef struct ort_criterion {
    ort_status (*splits)(void *context, const ort_node_summary *node, bool *out, ort_error *err);
    void *context;
} ort_criterion;

/* A location code sets the order in which chunks are stored. `encode` gives a distinct code to each of `count` leaves
 * of a subtree that is `shape` leaves in size. `positions` has `rank` items for each leaf. */
typedef struct ort_location_code {
    ort_status (*encode)(void *context, size_t rank, const uint64_t *shape, size_t count, const uint64_t *positions,
                         uint64_t *codes, ort_error *err);
    void *context;
} ort_location_code;

/* A transform for lossy compression turns the cells of a box (finite, in C order) into as many coefficients, and back.
 * The coefficients are rounded to about the error bound, so it compresses best if it is orthonormal and leaves most of
 * them small. The bound holds for any transform, but the values can be read only by a program that registers an
 * `inverse` with the same output. */
typedef struct ort_transform {
    ort_status (*forward)(void *context, size_t rank, const uint64_t *shape, const double *values, double *coefficients,
                          ort_error *err);
    ort_status (*inverse)(void *context, size_t rank, const uint64_t *shape, const double *coefficients, double *values,
                          ort_error *err);
    void *context;
} ort_transform;

/* Register a name for the option "scheme", "criterion", "order" or "transform". Use letters, digits, '_', '-', '.'. */
ORTHANT_MUST_USE ort_status ort_register_scheme(const char *name, const ort_scheme *scheme, ort_error *err);
ORTHANT_MUST_USE ort_status ort_register_criterion(const char *name, const ort_criterion *criterion, ort_error *err);
ORTHANT_MUST_USE ort_status ort_register_location_code(const char *name, const ort_location_code *code, ort_error *err);
ORTHANT_MUST_USE ort_status ort_register_transform(const char *name, const ort_transform *transform, ort_error *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

/* flow.h: the paths that items take through branches, loops, `continue` and `return`. */
#pragma once

#include "compile/evaluation.h"

/* The items that came one way through the code, and their names at its end. */
typedef struct ort_path {
    ort_context context;
    const ort_names *names;
    ort_val returned;
    struct ort_path *next;
} ort_path;

/* Where `continue` or `return` leads. */
typedef struct ort_flow {
    enum { ORTHANT_IN_QUERY, ORTHANT_IN_FUNCTION, ORTHANT_IN_UNROLLED_LOOP, ORTHANT_IN_DATA_LOOP } kind;
    ort_val function;
    ort_path *arrivals;
    size_t exits; /* to here or beyond, from anywhere inside */
    struct ort_flow *outer;
} ort_flow;

/* Adds the current domain and names to `paths`. */
void ort_arrive(ort_compiler *c, ort_path **paths, ort_val returned);
size_t ort_count_paths(const ort_path *paths);
/* Continues from where `paths` meet. They began at `start`, and are all that did unless some `escaped`.
 * These three return false if no item goes on to the next statement. */
bool ort_unite(ort_compiler *c, const ort_path *paths, ort_context start, bool escaped);
bool ort_run_statement(ort_compiler *c, const ort_syntax *statement);
bool ort_run_for(ort_compiler *c, const ort_syntax *loop);

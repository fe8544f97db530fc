/* frame.h: the local names of one scope. A set of names never changes: binding a name gives a new set, which shares
 * most of the old one. So each branch keeps its own at no cost. They live in the graph's arena. */
#pragma once

#include "compile/value.h"

typedef struct ort_binding {
    const char *name;
    const ort_value *value;
    ort_node *domain; /* the outermost that it is the same for */
} ort_binding;

typedef struct ort_names ort_names; /* NULL is the empty set */

typedef struct ort_frame {
    struct ort_frame *outer;
    const ort_names *names;
    const ort_names *columns_read; /* in the outermost frame; they have no values */
} ort_frame;

const ort_binding *ort_names_find(const ort_names *names, const char *name); /* NULL if it is not bound */
const ort_names *ort_names_with(ort_graph *g, const ort_names *names, ort_binding binding);

/* Calls `visit` once for each name whose values in the two sets differ, with its value in `a`, or NULL. It takes no
 * time over what the sets share. */
typedef void (*ort_name_visitor)(void *context, const char *name, const ort_value *value);
void ort_names_compare(const ort_names *a, const ort_names *b, ort_name_visitor visit, void *context);

static inline void ort_names_visit(const ort_names *names, ort_name_visitor visit, void *context) {
    ort_names_compare(names, NULL, visit, context);
}

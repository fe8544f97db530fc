/* frame.h: the local names of one scope. */
#pragma once

#include "compile/value.h"

struct ort_compiler;

typedef struct ort_binding {
    const char *name;
    const ort_value *value;
    ort_node *domain; /* the outermost that it is the same for */
} ort_binding;

typedef struct ort_name_list {
    const char *name;
    const struct ort_name_list *next;
} ort_name_list;

typedef struct ort_frame {
    struct ort_frame *outer;
    ort_binding *bindings;
    size_t count;
    const ort_name_list *columns_read;
} ort_frame;

ort_binding *ort_lookup(struct ort_compiler *c, const ort_frame *frame, const char *name);

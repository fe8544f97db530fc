/* abstracts.h: the named abstracts that a user asks to make or drop. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef struct ort_abstract_request {
    const char *name; /* borrowed */
    json_t *options;
    bool replace, drop;
    bool may_repeat; /* if the dataset has this very abstract, it is only brought up to date */
    void *given;     /* for the kind alone, such as what a scan has gathered */
} ort_abstract_request;

/* All zeros is an empty list. */
typedef struct ort_abstract_requests {
    ort_abstract_request *items;
    size_t count;
} ort_abstract_requests;

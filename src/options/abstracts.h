/* abstracts.h: what a user asks of named abstracts: to make or drop some, or to search a classifier's regions. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ort_abstract_request {
    const char *name; /* borrowed */
    json_t *options;  /* the values of its options, by their names */
    bool replace, drop;
    bool may_repeat; /* if the dataset has this very abstract already, bring it up to date instead of failing */
    void *given;     /* data for the abstract's kind, such as what a query's scan has gathered */
} ort_abstract_request;

/* All zeros is an empty list. */
typedef struct ort_abstract_requests {
    ort_abstract_request *items;
    size_t count;
} ort_abstract_requests;

/* All zeros finds every region of the dataset's only classifier. */
typedef struct ort_find_options {
    const char *name;    /* of the classifier's abstract */
    const char **places; /* "DIMENSION=LOW..HIGH" or "DIMENSION=VALUE" */
    size_t place_count;
    uint64_t min_cells, max_cells;
    double min_certainty;
} ort_find_options;

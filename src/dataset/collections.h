/* collections.h: list columns whose names share a prefix, such as Jet_pt and Jet_eta, form one collection. */
#pragma once

#include "dataset/dataset.h"

/* The range [first, end) of column positions whose names start with the collection's name and a '_'. */
typedef struct ort_members {
    size_t first, end;
} ort_members;

/* Picks the member whose list lengths stand for the collection's, or NULL if none has lists at `depth`. It prefers a
 * name with no further '_', then the most rows, then lengths that the most other members share. */
ORTHANT_MUST_USE ort_status ort_collection_leader(ort_dataset *dataset, const char *name, ort_members members,
                                                  unsigned depth, const ort_column **out, ort_error *err);

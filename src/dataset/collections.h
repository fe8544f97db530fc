/* collections.h: the lists whose names share a prefix, such as Jet_pt and Jet_eta, are one collection. */
#pragma once

#include "dataset/dataset.h"

/* The positions of the columns whose names start with the collection's and a '_'. */
typedef struct ort_members {
    size_t first, end;
} ort_members;

/* The column whose lengths are the collection's: a direct member, that the most rows have, whose lengths the most
 * others share. NULL if none has lists at `depth`. */
ORTHANT_MUST_USE ort_status ort_collection_leader(ort_dataset *dataset, const char *name, ort_members members,
                                                  unsigned depth, const ort_column **out, ort_error *err);

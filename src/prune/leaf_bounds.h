/* leaf_bounds.h: what the abstracts of a leaf say of the entries that it would give a sink. */
#pragma once

#include "prune/pruner.h"
#include "result/bounds.h"

/* Adds bounds for the pruner's current leaf to the sink's tally. False if only reading it can tell its groups. */
bool ort_add_leaf_bounds(ort_pruner *pruner, const ort_sink *sink, uint64_t code, ort_tally *tally);

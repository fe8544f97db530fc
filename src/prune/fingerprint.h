/* fingerprint.h: a hash of all that decides the values of a plan's node. Equal fingerprints mean equal values, in any
 * query and any version of a dataset. The domain that the planner chose to compute a value in does not count, since
 * that depends on the rest of the query. For one thread. */
#pragma once

#include "plan/program.h"

typedef struct ort_fingerprinter ort_fingerprinter;

/* NULL without memory. The program is borrowed. */
ort_fingerprinter *ort_fingerprinter_open(const ort_program *program);
void ort_fingerprinter_close(ort_fingerprinter *f); /* NULL is allowed */

/* Hashes a node's operations and constants. With a `box`, it also hashes the coordinates and joined variables there,
 * but not the columns of the loop's own tree. */
uint64_t ort_fingerprint_plan(ort_fingerprinter *f, const ort_node *node, const ort_box *box);

/* Hashes all that decides a node's values in the index page whose first leaf is `code`. It reads the pages above. */
ORTHANT_MUST_USE ort_status ort_fingerprint_page(ort_fingerprinter *f, const ort_node *node, uint64_t code,
                                                 uint64_t *out, ort_error *err);

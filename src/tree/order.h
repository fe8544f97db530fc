/* order.h: the order in which a writer stores chunks within one object. The index finds a chunk in the same way for
 * every order, so readers need not know it. */
#pragma once

#include "tree/layout.h"

typedef enum ort_order { ORTHANT_MORTON, ORTHANT_HILBERT, ORTHANT_ROW_MAJOR } ort_order;

/* Parses the name of a built-in order, or returns false. A NULL `text` gives the default, Morton order. */
bool ort_order_parse(const char *text, ort_order *out);

/* Returns the key by which the leaf `code` sorts among the leaves of `node`, in the given order. */
uint64_t ort_order_key(ort_order order, const ort_layout *layout, const ort_box *node, uint64_t code);

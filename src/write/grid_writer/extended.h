/* extended.h: asks registered schemes, criteria and location codes, and checks what they answer. */
#pragma once

#include "base/extensions.h"
#include "dataset/dataset.h"

/* Sets the splits of a layout that has the rest. */
ORTHANT_MUST_USE ort_status ort_ask_scheme(const ort_extension *scheme, const ort_dimension *dimensions,
                                           const ort_variable_facts *facts, ort_layout *layout, ort_error *err);

ORTHANT_MUST_USE ort_status ort_ask_criterion(const ort_extension *criterion, const char *variable,
                                              const ort_abstract *node, bool *splits, ort_error *err);

/* `keys` holds the layout's codes of `count` leaves under `node`, and gets the extension's in their place. */
ORTHANT_MUST_USE ort_status ort_ask_location_code(const ort_extension *code, const ort_layout *layout,
                                                  const ort_box *node, uint64_t *keys, size_t count, ort_error *err);

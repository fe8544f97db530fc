/* dicts.h: constant dicts. compiler.h declares ort_dict_get. */
#pragma once

#include "compile/compiler.h"

/* The value of a literal, from its evaluated keys and values in turn. It takes `items` over. */
ort_val ort_dict_value(ort_compiler *c, const ort_syntax *literal, ort_val *items);

/* A list of the dict's keys that holds `key` if the dict does. For a constant it has one item. */
ort_val ort_dict_candidates(ort_compiler *c, ort_val dict, ort_val key);

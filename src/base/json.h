/* json.h: keeps Jansson safe when malloc fails, where it would otherwise drop bytes or abort. Orthant gives it an
 * allocator that falls back on a 1 MiB reserve, so only a large document can still run out. The allocator is set for a
 * whole copy of Jansson, so a library that shares Jansson with its host (ORTHANT_SHARED_JANSSON) leaves it alone. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Parses like json_loadb. `*ran_out` says whether a NULL result means out of memory, which `problem` does not show. */
json_t *ort_json_parse(const char *text, size_t size, size_t flags, json_error_t *problem, bool *ran_out);

/* Replaces json_dumps, whose result may be unsafe to free(). The caller frees the text. NULL when out of memory. */
char *ort_json_dump(const json_t *json, size_t flags);
#pragma GCC poison json_dumps

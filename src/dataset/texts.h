/* texts.h: reads names and JSON from a dataset's stored records, and checks that they are well formed.
 *
 * The readers return NULL when out of memory, and set `cursor->failed` if the text is damaged. */
#pragma once

#include "base/arena.h"

bool ort_is_utf8(const char *text);
bool ort_is_json_object(const char *text);

const char *ort_read_utf8(ort_arena *arena, ort_cursor *cursor);
const char *ort_read_json_object(ort_arena *arena, ort_cursor *cursor);

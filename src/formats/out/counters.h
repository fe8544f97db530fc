/* counters.h: decides which lists of a ROOT output may share a counter branch, such as nJet. */
#pragma once

#include "formats/out/rows.h"

/* Sets `is_stray` on each stored list whose lengths differ from its collection's. A collection's lengths are those that
 * queries use, even if they come from a column that `rows` leaves out. */
void ort_mark_stray_lists(ort_rows *rows);

/* counters.h: which lists a ROOT file may count with nJet. */
#pragma once

#include "formats/out/rows.h"

/* Sets `is_stray` on each stored list whose lengths differ from those that queries take for its collection's. The
 * columns of the dataset that the rows leave out have a say too. */
void ort_mark_stray_lists(ort_rows *rows);

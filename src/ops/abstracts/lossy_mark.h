/* lossy_mark.h: the attribute `lossy` of values that were made from lossy ones, and have no bound of their own. A query
 * that reads them reports it. */
#pragma once

#include "formats/grid.h"
#include "formats/out/work.h"

static inline void ort_mark_lossy(ort_work *work, json_t *attributes, const ort_grid_variable *source) {
    const json_t *bounds = ort_work_json(work, json_pack("{sf}", source->name, source->facts.loss.bound));
    ort_work_set(work, attributes, "lossy", json_string(ort_work_dump(work, bounds)));
}

/* arrow_result.h: a result as a record batch, with a row for each group. docs/reference/c-api.md describes it. */
#pragma once

#include "formats/arrow/export.h"
#include "result/result.h"

/* Its numbers are borrowed from the result. */
ort_arrow_node ort_arrow_result(ort_scope *scope, const ort_results *results, size_t index);

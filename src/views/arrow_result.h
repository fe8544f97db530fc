/* arrow_result.h: presents a result as an Arrow record batch with a row per group: see docs/reference/c-api.md. */
#pragma once

#include "formats/arrow/export.h"
#include "result/result.h"

/* Builds the record batch for result `index`. Its numeric buffers are borrowed from the result. */
ort_arrow_node ort_arrow_result(ort_scope *scope, const ort_results *results, size_t index);

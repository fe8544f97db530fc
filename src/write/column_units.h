/* column_units.h: keeps values in different units out of one column of events. */
#pragma once

#include "dataset/column.h"
#include "formats/batch.h"

/* Refuses a field whose units are not the column's, which came from `origin`. One that states none agrees with any. The
 * column gains the attributes that it lacks, in `arena`, so that later fields are held to them. */
ORTHANT_MUST_USE ort_status ort_join_column_units(ort_column *column, const ort_field *field, const char *origin,
                                                  ort_arena *arena, ort_error *err);

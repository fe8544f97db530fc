/* column_units.h: prevents values in different units from being mixed in one column of events. */
#pragma once

#include "dataset/column.h"
#include "formats/batch.h"

/* Fails if the field's units differ from the column's, which came from `origin`; missing units agree with any. The
 * column gains the field's attributes that it lacks, in `arena`, so that later fields are checked against them. */
ORTHANT_MUST_USE ort_status ort_join_column_units(ort_column *column, const ort_field *field, const char *origin,
                                                  ort_arena *arena, ort_error *err);

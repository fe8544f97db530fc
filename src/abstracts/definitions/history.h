/* history.h: infers which columns were computed by `define` in a dataset of format 1, which stored no scripts. */
#pragma once

#include "abstracts/definitions/list.h"

/* Adds a definition without a script for each column that the earlier versions or the packs show to be defined. */
void ort_definitions_from_history(ort_scope *scope, ort_dataset *dataset, ort_definition_list *out);

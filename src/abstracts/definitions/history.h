/* history.h: the columns that were defined in a dataset of format 1, which kept no scripts. */
#pragma once

#include "abstracts/definitions/list.h"

/* Adds a definition without a script for each that the earlier versions or the packs show. */
void ort_definitions_from_history(ort_scope *scope, ort_dataset *dataset, ort_definition_list *out);

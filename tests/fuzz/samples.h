/* samples.h: tiny datasets, written by the engine. */
#pragma once

#include "fuzz.h"

/* Events have run, event, flag, tag, met, w and the collection Jet; `tagged` has only the first three. The grid has
 * tas, land and name, on time, lat and lon. */
ORTHANT_MUST_USE ort_status fuzz_write_events(const char *folder, bool append);
ORTHANT_MUST_USE ort_status fuzz_write_tagged(const char *folder);
/* Events with event and w, whose chunks and provenance end as patches to patches. */
ORTHANT_MUST_USE ort_status fuzz_write_patched(const char *folder);
ORTHANT_MUST_USE ort_status fuzz_write_grid(const char *folder, bool append);
/* `words` are options and their values in turn, up to a NULL option. */
void fuzz_add_abstract(const char *folder, const char *name, const char *const *words);

ort_dataset *fuzz_open(const char *folder);

/* Queries that between them use all of the language. Each list ends with NULL. */
extern const char *const fuzz_event_queries[], *const fuzz_grid_queries[];
/* Those need the files "c.json" and "m.json", which this writes. */
void fuzz_write_calibration(void);
extern const char fuzz_corrections[], fuzz_mask[];

/* kept_script.h: a value script that a dataset keeps in order to run it again. Its constants and the files that it
 * reads are stored with it. Of the other grids that it reads, the locations and digests are. All belongs to the scope.
 */
#pragma once

#include "base/scope.h"
#include "compile/compile.h"

typedef struct ort_kept_script {
    /* The first is JSON, with "script", "set" and the names of the "files". The second has those files, as
     * `carried_files` does. The bytes are NULL until they are loaded, and the references empty until they are stored.
     */
    ort_ref refs[2];
    ort_buffer *bytes[2];
    ort_store *store; /* that the references are into */
    json_t *reads;    /* an array of the names of the dataset's own columns that it reads */
    json_t *with;     /* an object with an entry for each other grid: see docs/reference/format.md */
} ort_kept_script;

/* Opens the files that a script reads as another grid. That builds a dataset in the cache, which a higher layer does:
 * ingest/open.c sets this when the program is loaded. */
typedef ort_status (*ort_file_opener)(const char *const *files, size_t count, ort_dataset **out, ort_error *err);
extern ort_file_opener ort_kept_file_opener;

/* A script that is ready to run. */
typedef struct ort_runnable {
    const char *text;
    ort_query_options options;
} ort_runnable;

/* The scope frees the program. It gives no warnings. */
ort_program *ort_scope_compile(ort_scope *scope, ort_dataset *dataset, const ort_runnable *script, ort_goal goal);

/* `options.carried_files` must be set, and gains the files that the script reads. */
ort_kept_script *ort_keep_script(ort_scope *scope, ort_dataset *dataset, const ort_runnable *script, ort_goal goal);
/* Records what a kept script reads of the other grids as they are now. */
void ort_kept_note_others(ort_scope *scope, ort_kept_script *kept, ort_dataset *dataset, const ort_runnable *script,
                          const ort_program *program);

/* The JSON of the first piece. */
json_t *ort_kept_text(ort_scope *scope, ort_kept_script *kept);
/* Opens the newest versions of the other grids. Raises ORTHANT_INVALID if one has gone. */
ort_runnable *ort_kept_open(ort_scope *scope, ort_kept_script *kept, ort_dataset *dataset, const char *name);
/* The same script with the versions of the other grids that it last ran on, and `dataset` for its own. NULL if one of
 * those is no longer there. */
ort_runnable *ort_kept_as_before(ort_scope *scope, const ort_kept_script *kept, const ort_runnable *now,
                                 ort_dataset *dataset);

/* For a script whose earlier results cannot be computed again: raises unless the other grids have at most grown. */
void ort_kept_check_others_only_grew(ort_scope *scope, const ort_kept_script *kept, const ort_runnable *now);

/* The name of another grid in which something that the script reads has changed, or NULL. One that has gone has not
 * changed. */
const char *ort_kept_changed_other(ort_scope *scope, const ort_kept_script *kept, ort_dataset *dataset);
bool ort_kept_reads(const ort_kept_script *kept, const char *column);
bool ort_kept_reads_own_abstract(const ort_kept_script *kept);

/* Makes the references point into the writer's store. */
void ort_kept_store(ort_scope *scope, ort_kept_script *kept, ort_object_writer *objects);

/* replaced.h: what an output owes to the file or folder whose place it takes. */
#pragma once

#include "base/scope.h"

/* The path itself, or the real one if it is a symbolic link: an output goes where the link points. */
const char *ort_link_target(ort_scope *scope, const char *path);

/* Fails unless `path` is a plain file, or for `is_zarr`, a folder with nothing but a Zarr store in it. Gives whether it
 * is a folder. */
bool ort_check_replaceable(ort_scope *scope, const char *path, bool is_zarr);

/* Gives the draft, and all that it holds, the owner, group, mode and access list of what is at `path`, if anything is.
 * Where the group cannot be kept, the draft's own group gets no access. */
void ort_inherit_access(ort_scope *scope, const char *path, const char *draft);

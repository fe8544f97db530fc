/* replaced.h: the checks and the access rights that apply when an output replaces an existing file or folder. */
#pragma once

#include "base/scope.h"

/* Returns `path`, or its target if it is a symbolic link, since an output is written where the link points. */
const char *ort_link_target(ort_scope *scope, const char *path);

/* Raises unless `path` is missing, a plain file, or (if `is_zarr`) a pure Zarr folder. Returns true for a folder. */
bool ort_check_replaceable(ort_scope *scope, const char *path, bool is_zarr);

/* Copies the owner, group, mode and access list of `path`, if it exists, to `draft` and everything in it. If the group
 * cannot be kept, the draft's own group gets no access. */
void ort_inherit_access(ort_scope *scope, const char *path, const char *draft);

/* foreign.h: names the files that Orthant cannot read but is often given, such as archives and failed downloads. */
#pragma once

#include "base/error.h"

enum { ORTHANT_FILE_HEAD = 512 };

/* What a file with these first bytes is, and what to do about it: "it is a zip archive; unpack it first". NULL if it is
 * of no kind that is known here. */
const char *ort_foreign_head(const char *head, size_t size);
extern const char ort_tar_archive[]; /* one of those texts */
/* The same for a path. NULL for a folder, and for a file that cannot be read. */
const char *ort_foreign_file(const char *path);

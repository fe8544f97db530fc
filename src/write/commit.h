/* commit.h: makes what a writer has stored the next version of a dataset. Every change goes through here. */
#pragma once

#include "dataset/dataset.h"

/* Stores the directory and the manifest, and swaps the head. `base` goes on showing its own version. If it has named
 * abstracts or defined columns, it must have a `make_version` that brings them up to date: see abstracts/updates.h.
 * Once `*published` is set the new objects must stay, even after a failure, since the swap may have happened. */
ORTHANT_MUST_USE ort_status ort_dataset_commit(ort_dataset *base, ort_object_writer *writer,
                                               const ort_contents *contents, bool *published, ort_error *err);

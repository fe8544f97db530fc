/* archived.h: a dataset whose packs may be on tape. */
#pragma once

#include "dataset/dataset.h"
#include "store/tape/archive.h"

/* For a dataset whose store is its own. `flags` are those of ort_archive_attach. */
ORTHANT_MUST_USE ort_status ort_dataset_attach_archive(ort_dataset *dataset, unsigned flags, ort_error *err);

/* Says that a column is about to be read, all of it or within `box`, so that the first read that needs tape recalls it
 * in one batch with whatever else is wanted. */
ORTHANT_MUST_USE ort_status ort_dataset_request_recall(const ort_dataset *dataset, const ort_column *column,
                                                       const ort_box *box, ort_error *err);

/* Stores a catalogue, with the rest of the writer's objects, and puts it in place of that of `*base`, which it
 * then updates. It goes on past commits, and gives ORTHANT_CONFLICT if another catalogue came first. */
ORTHANT_MUST_USE ort_status ort_catalogue_publish(const ort_catalogue *catalogue, ort_object_writer *writer,
                                                  ort_head *base, ort_error *err);

/* archived.h: connects a dataset to the tape archive that may hold some of its packs (data objects). */
#pragma once

#include "dataset/dataset.h"
#include "store/tape/archive.h"

/* Lets the dataset read archived packs. It must own its store. `flags` are ort_store_open's, or NO_RECALLS. */
ORTHANT_MUST_USE ort_status ort_dataset_attach_archive(ort_dataset *dataset, unsigned flags, ort_error *err);

/* Marks the archived packs of a column (within `box`, or all if NULL) as wanted, so that the first read that needs tape
 * recalls them all in one batch. */
ORTHANT_MUST_USE ort_status ort_dataset_request_recall(const ort_dataset *dataset, const ort_column *column,
                                                       const ort_box *box, ort_error *err);

/* Stores a new catalogue of archived packs, points the dataset's head to it, and updates `*base`. It retries after
 * concurrent commits, but returns ORTHANT_CONFLICT if another command has replaced the catalogue. */
ORTHANT_MUST_USE ort_status ort_catalogue_publish(const ort_catalogue *catalogue, ort_object_writer *writer,
                                                  ort_head *base, ort_error *err);

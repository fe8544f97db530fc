/* blocks.h: reads each chunk of an array once, whatever boxes are asked for.
 *
 * A box that cuts through chunks is served from blocks of whole ones. A block is kept until all of its cells have been
 * asked for: in the reading's memory, or else in a temporary file. */
#pragma once

#include "formats/in/array_file.h"

/* `along` is the array's axis along which the boxes advance. */
ORTHANT_MUST_USE ort_status ort_blocks_read(ort_array_file *file, const ort_file_array *array, unsigned along,
                                            const ort_box *box, void *out, ort_error *err);
void ort_blocks_free(ort_array_file *file);

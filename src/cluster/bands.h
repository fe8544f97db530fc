/* bands.h: the bands of a grid (see write/grid_writer/hosted.h) as a job, which then gives their chunks from its
 * journal.
 */
#pragma once

#include "write/grid_writer/hosted.h"

extern const ort_band_host ort_cluster_bands;

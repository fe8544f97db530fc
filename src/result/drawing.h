/* drawing.h: draws histograms as text for a terminal. */
#pragma once

#include "result/result.h"

/* Draws one group's histogram: as bars if it has one axis, or else as a shaded map of the first two axes. */
void ort_draw_histogram(const ort_result *result, size_t group, FILE *file);

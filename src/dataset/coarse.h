/* coarse.h: the names used in stored lower-resolution summaries of a grid. They are part of the format. */
#pragma once

#define ORTHANT_REDUCE_KIND "reduce"
#define ORTHANT_PYRAMID_KIND "pyramid"

/* Suffixes for a variable's name. The variable that holds the mean has no suffix. */
#define ORTHANT_ERROR_ENDING "_error"
#define ORTHANT_SUM_ENDING "_sum"
#define ORTHANT_COUNT_ENDING "_count"
/* Suffix for a dimension's name: the variable that counts the original steps in each coarse step. */
#define ORTHANT_STEPS_ENDING "_steps"

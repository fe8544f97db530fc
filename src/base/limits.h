/* limits.h: every documented limit. docs/reference/limits.md lists the same numbers. */
#pragma once

enum {
    ORTHANT_MAX_QUERY_BYTES = 1 << 20,
    ORTHANT_MAX_NESTING = 100,               /* brackets, blocks and calls inside one another */
    ORTHANT_MAX_UNROLLED = 100000,           /* iterations of constant loops, and inlined calls */
    ORTHANT_MAX_OPERATIONS = 500000,         /* operations in a plan, before unused ones are dropped */
    ORTHANT_MAX_CHAIN = 60000,               /* operations that each need the one before */
    ORTHANT_MAX_CALIBRATION_BYTES = 1 << 28, /* uncompressed size of a file for correction() or certified() */
    ORTHANT_MAX_FORMULA_STEPS = 4096,
    ORTHANT_MAX_CERTIFIED_RUNS = 1 << 19, /* so that a run and luminosity block fit exactly in one double */
    ORTHANT_MAX_AXES = 3,
    ORTHANT_MAX_BINS = 10000000,        /* bins in one result, over all its axes and groups */
    ORTHANT_MAX_QUERY_BINS = 100000000, /* bins in all results, with under- and overflow, before grouping */
    ORTHANT_MAX_KEYS = 8,
    ORTHANT_MAX_GROUPS = 10000000,
    ORTHANT_MAX_TOP = 10000000,
    ORTHANT_MAX_COMBINATION_SIZE = 16,
    ORTHANT_MAX_ROW_ITEMS = 1 << 24, /* combinations or loop iterations in one row */
    ORTHANT_MAX_LIST_DEPTH = 8,
    ORTHANT_MAX_LEAF_ROWS = 1 << 22,
    ORTHANT_MAX_CHUNK_VALUES = 1 << 28,
    ORTHANT_MAX_ABSTRACTS = 256, /* named abstracts (summaries and indexes) in a dataset */
    ORTHANT_MAX_ABSTRACT_NAME = 64,
    ORTHANT_MAX_INDEXED_COLUMNS = 1024,
    ORTHANT_MAX_TRANSFORM_NAME = 63,
    ORTHANT_MAX_PACK_GROUPS = 15,
    ORTHANT_MAX_MIRRORS = 16,
    ORTHANT_MAX_CONNECTIONS = 4096, /* open connections to the data server */
    ORTHANT_MAX_REQUEST_BYTES = 32768,
    ORTHANT_MAX_STRIPE_BYTES = 1 << 28, /* size of one .npy array that the data server sends */
    ORTHANT_MAX_THREADS = 1024,
    ORTHANT_MAX_STARTED_WORKERS = 1024,
    ORTHANT_MAX_TASKS = 1 << 24,
    ORTHANT_MAX_LATTICE_GROUPS = 1 << 27, /* groups of a count, total or mean whose keys are all coordinates */
    ORTHANT_MAX_AXIS_STEPS = 1 << 22,     /* length of a coordinate that is searched or joined on */
    ORTHANT_MAX_TABLE_BYTES = 1 << 30,    /* size of the values precomputed along a grid's axes */
};

#define ORTHANT_MAX_LOOP_CELLS 1e15

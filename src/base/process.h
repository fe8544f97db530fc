/* process.h: process-wide facts that all open datasets share: forks, and the limit on open files. */
#pragma once

/* Returns how many forks led to this process since the first call. An object made under a different count was inherited
 * from a parent: its threads do not exist here, and its connections still belong to the parent. */
unsigned ort_fork_count(void);

/* How many descriptors one kind of idle resource (files, connections) may keep open in the whole process: a quarter of
 * `ulimit -n`. */
unsigned ort_descriptor_budget(void);

/* process.h: facts of the process that every open dataset shares. */
#pragma once

/* Counts the forks that led to this process, since the first call. An object that was made under another count belongs
 * to a parent process: its threads do not exist here, and its connections are still the parent's. */
unsigned ort_fork_count(void);

/* How many descriptors one kind of idle resource (files, connections) may keep open in the whole process: a quarter of
 * `ulimit -n`. */
unsigned ort_descriptor_budget(void);

/* seals.h: the file of one range in a node's disk cache. It ends with a "seal": the range's shard and a checksum of its
 * bytes, name and shard, so that the file can be validated without the log. */
#pragma once

#include "store/remote/cache.h"

/* Writes a range's file, with its seal. The object's subfolder must already exist. */
bool ort_sealed_write(const ort_cache *files, uint64_t object, ort_extent extent, uint64_t shard, const void *bytes);
/* Reads and checks a range's file. Returns false if it is missing, incomplete or damaged, or when out of memory. */
bool ort_sealed_read(const ort_cache *files, uint64_t object, ort_extent extent, uint64_t *shard, ort_buffer *out);
bool ort_sealed_sync(const ort_cache *files, uint64_t object, ort_extent extent);
/* Gets the file's modification time in milliseconds since 1970. False if it is missing or has the wrong size. */
bool ort_sealed_time(const ort_cache *files, uint64_t object, ort_extent extent, uint64_t *time);

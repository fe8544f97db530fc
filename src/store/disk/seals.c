#include "store/disk/seals.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/hashset.h"
#include "kernels/kernels.h"
#include "store/disk/table.h"
#include "store/files.h"
#include "store/object.h"

static uint64_t checksum_of(uint64_t object, ort_extent extent, uint64_t shard, const void *bytes) {
    uint64_t sum = ort_hash_mix(ort_kernels_best()->checksum(bytes, extent.size), shard);
    return ort_hash_mix(ort_hash_mix(sum, object), extent.offset);
}

static int open_range(const ort_cache *files, uint64_t object, ort_extent extent, int flags) {
    return openat(files->folder, ort_cache_name(ort_object_key(object).text, extent).text,
                  flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

bool ort_sealed_write(const ort_cache *files, uint64_t object, ort_extent extent, uint64_t shard, const void *bytes) {
    uint64_t seal[] = {shard, checksum_of(object, extent, shard, bytes)};
    int fd = open_range(files, object, extent, O_WRONLY | O_CREAT | O_TRUNC);
    if (fd < 0) return false;
    bool written =
        ort_write_fully(fd, (ort_part){bytes, extent.size}) && ort_write_fully(fd, (ort_part){seal, sizeof seal});
    return close(fd) == 0 && written;
}

bool ort_sealed_read(const ort_cache *files, uint64_t object, ort_extent extent, uint64_t *shard, ort_buffer *out) {
    uint64_t seal[2] = {0};
    int fd = open_range(files, object, extent, O_RDONLY);
    if (fd < 0) return false;
    bool whole = ort_read_fully(fd, (ort_range){extent.size, sizeof seal, seal}) &&
                 ort_buffer_reset(out, extent.size) && ort_read_fully(fd, (ort_range){0, extent.size, out->bytes});
    close(fd);
    *shard = seal[0];
    return whole && seal[1] == checksum_of(object, extent, *shard, out->bytes);
}

bool ort_sealed_sync(const ort_cache *files, uint64_t object, ort_extent extent) {
    int fd = open_range(files, object, extent, O_RDONLY);
    bool synced = fd >= 0 && fdatasync(fd) == 0;
    if (fd >= 0) close(fd);
    return synced;
}

bool ort_sealed_time(const ort_cache *files, uint64_t object, ort_extent extent, uint64_t *time) {
    struct stat facts;
    if (fstatat(files->folder, ort_cache_name(ort_object_key(object).text, extent).text, &facts, AT_SYMLINK_NOFOLLOW))
        return false;
    *time = ort_modified_milliseconds(&facts);
    return S_ISREG(facts.st_mode) && facts.st_size > ORTHANT_SEAL_BYTES &&
           (uint64_t)facts.st_size - ORTHANT_SEAL_BYTES == extent.size;
}

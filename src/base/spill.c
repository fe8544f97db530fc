#include "base/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LINE = 64,
    HUGE_PAGE = 2 << 20,
    USUAL_MEMORY = 1 << 30,
    OVERDRAFT = 2 << 20,        /* for small pieces, so that a small query never needs a temporary file */
    HEAP_FACTOR = 2,            /* the heap keeps the holes that growing buffers leave, so its bytes count double */
    LEAST_MAPPED = 256 << 10,   /* from here a huge page is quicker, though most of it is wasted */
    MOST_WASTEFUL = 16,         /* so with more mappings than this, small pieces get none */
    LEAST_KEPT_OPEN = 64 << 20, /* a smaller file is copied to grow, so that many of them take no descriptors */
};

int64_t ort_budget_size(size_t memory) {
    return !memory ? USUAL_MEMORY : memory > INT64_MAX / 2 ? INT64_MAX / 2 : (int64_t)memory;
}

/* The default is not /tmp, which is often held in RAM. */
const char *ort_spill_folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

/* Huge pages save most of the cost of touching fresh memory, and need alignment. */
static uint8_t *map_aligned(size_t size) {
    uint8_t *start = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    size_t before = -(uintptr_t)start % HUGE_PAGE;
    if (before) munmap(start, before);
    munmap(start + before + size, HUGE_PAGE - before);
    madvise(start + before, size, MADV_HUGEPAGE);
    return start + before;
}

/* The space is reserved first, since a full disk would otherwise show as a signal. */
void *ort_spill_map(int file, size_t size, int *failure) {
    *failure = file < 0 ? errno : posix_fallocate(file, 0, (off_t)size);
    void *bytes = *failure ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return bytes == MAP_FAILED ? NULL : bytes;
}

int ort_spill_open(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/orthant-XXXXXX", ort_spill_folder());
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0) unlink(path);
    return file;
}

static size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

/* Takes `size` bytes from the budget, or returns false and takes nothing if they do not fit. */
static bool charge(ort_budget *budget, size_t size, int64_t overdraft) {
    if (atomic_fetch_sub(&budget->left, (int64_t)size) >= (int64_t)size - overdraft) return true;
    budget->left += (int64_t)size;
    return false;
}

static void *take_small(ort_budget *budget, size_t size, ort_mapping *out) {
    *out = (ort_mapping){round_up(size, LINE), budget, ORTHANT_ON_HEAP};
    if (!budget || charge(budget, HEAP_FACTOR * out->size, OVERDRAFT)) {
        void *bytes = aligned_alloc(LINE, out->size);
        if (!bytes && budget) budget->left += (int64_t)(HEAP_FACTOR * out->size);
        return bytes;
    }
    int failure = 0;
    out->place = ORTHANT_IN_SLAB;
    void *bytes = ort_slabs_take(&budget->slabs, &out->size, &failure);
    if (failure) budget->failure = failure;
    return bytes;
}

static void *map_file(ort_budget *budget, int file, size_t size) {
    int failure;
    void *bytes = ort_spill_map(file, size, &failure);
    if (failure) budget->failure = failure;
    return bytes;
}

static void *take_file(ort_budget *budget, size_t size, ort_mapping *out) {
    int file = ort_spill_open();
    void *bytes = map_file(budget, file, size);
    *out = (ort_mapping){size, budget, ORTHANT_IN_OWN_FILE, bytes && size >= LEAST_KEPT_OPEN ? file + 1 : 0};
    if (file >= 0 && !out->file) close(file);
    return bytes;
}

static void *take_large(ort_budget *budget, size_t size, ort_mapping *out) {
    if (!charge(budget, size, 0)) return take_file(budget, size, out);
    void *bytes = map_aligned(size);
    if (!bytes) {
        budget->left += (int64_t)size;
        return take_file(budget, size, out);
    }
    budget->mappings++;
    *out = (ort_mapping){size, budget, ORTHANT_IN_OWN_PAGES};
    return bytes;
}

/* Grows a mapping without copying its bytes. Returns NULL if that is not possible. */
static void *remap(ort_mapping *mapping, void *bytes, size_t size) {
    void *larger = NULL;
    if (mapping->file) {
        if ((larger = map_file(mapping->budget, mapping->file - 1, size))) munmap(bytes, mapping->size);
    } else if (mapping->place == ORTHANT_IN_OWN_PAGES && charge(mapping->budget, size - mapping->size, 0)) {
        larger = map_aligned(size);
        if (larger && mremap(bytes, mapping->size, size, MREMAP_MAYMOVE | MREMAP_FIXED, larger) == MAP_FAILED) {
            munmap(larger, size);
            larger = NULL;
        }
        if (!larger) mapping->budget->left += (int64_t)(size - mapping->size);
    }
    if (larger) mapping->size = size;
    return larger;
}

static bool deserves_own_pages(const ort_budget *budget, size_t size) {
    return size > ORTHANT_LARGEST_PIECE ||
           (size >= LEAST_MAPPED && budget->mappings < MOST_WASTEFUL && budget->left >= HUGE_PAGE);
}

void *ort_spill_grow(ort_budget *budget, ort_mapping *mapping, void *bytes, size_t kept, size_t size) {
    void *larger = remap(mapping, bytes, round_up(size, HUGE_PAGE));
    if (larger || mapping->file) return larger;
    ort_mapping taken;
    larger = budget && deserves_own_pages(budget, size) ? take_large(budget, round_up(size, HUGE_PAGE), &taken)
                                                        : take_small(budget, size, &taken);
    if (!larger) return NULL;
    if (kept) memcpy(larger, bytes, kept);
    ort_spill_free(mapping, bytes);
    *mapping = taken;
    return larger;
}

void *ort_spill_zeroed(ort_budget *budget, ort_mapping *mapping, size_t size) {
    void *bytes = ort_spill_grow(budget, mapping, NULL, 0, size);
    return bytes && !ort_has_own_pages(mapping) ? memset(bytes, 0, size) : bytes;
}

void ort_spill_free(ort_mapping *mapping, void *bytes) {
    const ort_mapping held = *mapping;
    *mapping = (ort_mapping){0};
    if (held.place == ORTHANT_ON_HEAP) free(bytes);
    else if (held.place == ORTHANT_IN_SLAB) ort_slabs_give_back(&held.budget->slabs, bytes, held.size);
    else munmap(bytes, held.size);
    if (held.file) close(held.file - 1);
    if (held.place == ORTHANT_ON_HEAP && held.budget) held.budget->left += (int64_t)(HEAP_FACTOR * held.size);
    if (held.place != ORTHANT_IN_OWN_PAGES) return;
    held.budget->mappings--;
    held.budget->left += (int64_t)held.size;
}

ort_status ort_budget_explain(const ort_budget *budget, ort_status status, ort_error *err) {
    if (status != ORTHANT_NO_MEMORY || !budget->failure) return status;
    return ort_fail(
        err, ORTHANT_IO,
        "the results are too large for memory, and cannot spill to '%s': %s; set TMPDIR to a folder with room, or raise --memory",
        ort_spill_folder(), strerror(budget->failure));
}

#include "dataset/removals.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hashset.h"

static const char key_ending[] = ".removals";

typedef struct notice {
    uint64_t system, process;
    char host[HOST_NAME_MAX + 1];
    ort_cursor objects;
} notice;

/* Equal for processes that see each other's ids: those of one boot and one PID namespace. 0 if that is unknown. */
static uint64_t this_system(void) {
    char boot[64] = "";
    struct stat namespace;
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    bool is_known = file && fgets(boot, sizeof boot, file) && stat("/proc/self/ns/pid", &namespace) == 0;
    if (file) fclose(file);
    return is_known ? ort_hash_mix(ort_hash_bytes(boot, strlen(boot)), namespace.st_ino) | 1 : 0;
}

static bool has_ended(const notice *gc) {
    return gc->system && gc->system == this_system() && gc->process && gc->process <= INT32_MAX &&
           kill((pid_t)gc->process, 0) != 0 && errno == ESRCH;
}

ort_status ort_removals_announce(ort_store *store, const ort_buffer *objects, ort_key *key, ort_error *err) {
    uint64_t number;
    ORTHANT_TRY(ort_random_number(&number, err));
    snprintf(key->text, sizeof key->text, "%016" PRIx64 "%s", number, key_ending);
    uint64_t holder[] = {this_system(), (uint64_t)getpid()};
    char host[HOST_NAME_MAX] = "";
    gethostname(host, sizeof host - 1);
    ort_part parts[] = {{holder, sizeof holder}, {host, sizeof host}, {objects->bytes, objects->size}};
    return store->calls->put(store, key->text, parts, ORTHANT_COUNT(parts), err);
}

static bool is_notice(const ort_listed *blob) {
    return !blob->is_folder && strspn(blob->key, "0123456789abcdef") == 2 * sizeof(uint64_t) &&
           strcmp(blob->key + 2 * sizeof(uint64_t), key_ending) == 0;
}

/* ORTHANT_NOT_FOUND if its gc has withdrawn it since the listing. `out` borrows from `bytes`. */
static ort_status load(ort_store *store, const ort_listed *blob, ort_buffer *bytes, notice *out, ort_error *err) {
    if (!ort_buffer_reset(bytes, blob->size)) return ort_no_memory(err);
    ORTHANT_TRY(store->calls->get_ranges(store, blob->key, &(ort_range){0, blob->size, bytes->bytes}, 1, err));
    ort_cursor cursor = ort_cursor_over(bytes);
    *out = (notice){ort_cursor_u64(&cursor)};
    out->process = ort_cursor_u64(&cursor);
    const uint8_t *host = ort_cursor_take(&cursor, HOST_NAME_MAX);
    if (host) memcpy(out->host, host, HOST_NAME_MAX);
    out->objects = cursor;
    return ORTHANT_OK;
}

static ort_status check_notice(const ort_store *store, notice gc, const ort_buffer *objects, ort_error *err) {
    if (has_ended(&gc)) return ORTHANT_OK;
    ort_hashset named = {0};
    bool has_memory = true, overlaps = false;
    while (has_memory && !gc.objects.failed && gc.objects.left >= sizeof(uint64_t))
        has_memory = ort_hashset_add(&named, ort_cursor_u64(&gc.objects), 1);
    for (ort_cursor wanted = ort_cursor_over(objects); wanted.left && !overlaps;)
        overlaps = ort_hashset_next(&named, ort_cursor_u64(&wanted), &(size_t){0});
    ort_hashset_free(&named);
    if (!has_memory) return ort_no_memory(err);
    if (!overlaps) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_CONFLICT,
                    "a gc of '%s' (process %" PRIu64 " on %s) is removing objects that this command needs, as they "
                    "were older than its --grace: wait for it, or if it has ended run 'orthant gc' with --take-over",
                    store->location, gc.process, gc.host);
}

ort_status ort_removals_check(ort_store *store, const ort_buffer *objects, ort_error *err) {
    ort_listing listing = {0};
    ort_buffer bytes = {0};
    ort_status status = ort_listing_load(store, &listing, err);
    for (size_t i = 0; status == ORTHANT_OK && i < listing.count; i++) {
        if (!is_notice(&listing.items[i])) continue;
        notice gc = {0};
        status = load(store, &listing.items[i], &bytes, &gc, err);
        if (status == ORTHANT_OK) status = check_notice(store, gc, objects, err);
        else if (status == ORTHANT_NOT_FOUND) status = ORTHANT_OK;
    }
    ort_buffer_free(&bytes);
    ort_listing_free(&listing);
    return status;
}

ort_status ort_removals_clear(ort_store *store, const ort_listing *listing, bool all, ort_error *err) {
    ort_buffer bytes = {0};
    ort_status status = ORTHANT_OK;
    for (const ort_listed *blob = listing->items; status == ORTHANT_OK && blob < listing->items + listing->count;
         blob++) {
        if (!is_notice(blob)) continue;
        notice gc = {0};
        if (!all) status = load(store, blob, &bytes, &gc, err);
        if (status == ORTHANT_OK && (all || has_ended(&gc))) status = store->calls->remove(store, blob->key, err);
        else if (status == ORTHANT_NOT_FOUND) status = ORTHANT_OK;
    }
    ort_buffer_free(&bytes);
    return status;
}

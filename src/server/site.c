#include "server/site.h"

#include <stdlib.h>
#include <string.h>

#include "dataset/archived.h"
#include "dataset/named.h"
#include "dataset/versions.h"
#include "store/folder.h"

static bool is_plain_name(const char *name) {
    size_t size = strlen(name);
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)name[i] < ' ' || name[i] == '/' || name[i] == '\\') return false;
    return size && size <= NAME_MAX && *name != '.' && ort_text_valid_prefix(name, size) == size;
}

static bool is_served(const ort_server_site *site, const char *name) {
    return *site->only ? strcmp(name, site->only) == 0 : is_plain_name(name);
}

static void name_after_location(ort_server_site *site) {
    char real[PATH_MAX];
    const char *path = site->store->location;
    if (!ort_store_has_scheme(path) && realpath(path, real)) path = real;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    snprintf(site->only, sizeof site->only, "%.*s", NAME_MAX, is_plain_name(name) ? name : "dataset");
}

ort_status ort_site_open(ort_server_site *site, const char *location, ort_error *err) {
    ORTHANT_TRY(ort_store_open(location, ORTHANT_STORE_COLLECTION, &site->store, err));
    uint64_t size;
    ort_status status = site->store->calls->get_size(site->store, ORTHANT_HEAD_KEY, &size, err);
    if (status == ORTHANT_OK) name_after_location(site);
    return status == ORTHANT_NOT_FOUND ? ORTHANT_OK : status;
}

bool ort_site_find(const ort_server_site *site, const char *name, const char *key, ort_site_key *out) {
    if (!is_served(site, name) || (!ort_is_object_key(key) && strcmp(key, ORTHANT_HEAD_KEY) != 0)) return false;
    snprintf(out->text, sizeof out->text, "%s%s%s", *site->only ? "" : name, *site->only ? "" : "/", key);
    return true;
}

ort_status ort_site_list(const ort_server_site *site, ort_listing *out, ort_error *err) {
    if (*site->only) {
        ort_buffer_add(&out->storage, &(ort_listed){site->only, true}, sizeof(ort_listed));
        out->items = (ort_listed *)out->storage.bytes;
        out->count = !out->storage.failed;
        return ort_buffer_status(&out->storage, err);
    }
    ORTHANT_TRY(ort_listing_load(site->store, out, err));
    size_t count = out->count;
    out->count = 0;
    for (size_t i = 0; i < count; i++)
        if (out->items[i].is_folder && is_plain_name(out->items[i].key)) out->items[out->count++] = out->items[i];
    return ORTHANT_OK;
}

static ort_status open_version(const ort_server_site *site, const char *name, ort_dataset **out, ort_error *err) {
    char bare[NAME_MAX + 2];
    size_t size;
    uint64_t version;
    ORTHANT_TRY(ort_split_version(name, &size, &version, err));
    snprintf(bare, sizeof bare, "%.*s", (int)size, name);
    if (!is_served(site, bare)) return ort_fail(err, ORTHANT_NOT_FOUND, "that is no dataset's name");
    ort_store *folder;
    ORTHANT_TRY(ort_folder_open(site->store, *site->only ? "" : bare, &folder, err));
    ort_status status = ort_dataset_open_in(folder, version, out, err);
    if (status != ORTHANT_OK) {
        ort_store_close(folder);
        return status;
    }
    (*out)->owns_store = true;
    if ((status = ort_dataset_attach_archive(*out, ORTHANT_STORE_NO_RECALLS, err)) != ORTHANT_OK)
        ort_dataset_close(*out);
    return status;
}

/* A dataset whose own name has a '#' comes first. */
ort_status ort_site_open_dataset(const ort_server_site *site, const char *name, ort_dataset **out, ort_error *err) {
    char whole[2 * NAME_MAX];
    size_t size = ort_split_named(name);
    ort_status status = open_version(site, name, out, err);
    if (status != ORTHANT_NOT_FOUND || !name[size]) return status;
    ort_dataset *dataset;
    snprintf(whole, sizeof whole, "%.*s", (int)size, name);
    ORTHANT_TRY(open_version(site, whole, &dataset, err));
    if ((status = ort_dataset_enter(dataset, name + size + 1, err)) == ORTHANT_OK) *out = dataset;
    else ort_dataset_close(dataset);
    return status;
}

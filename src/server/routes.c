#include "server/routes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/pages.h"
#include "server/stripes.h"
#include "store/files.h"

void ort_reply_header(ort_reply *reply, const char *name, const char *format, ...) {
    char value[256];
    va_list args;
    va_start(args, format);
    vsnprintf(value, sizeof value, format, args);
    va_end(args);
    ort_buffer_print(&reply->headers, "%s%c%s%c", name, 0, value, 0);
}

void ort_reply_free(ort_reply *reply) {
    if (reply->is_object && reply->fd >= 0) close(reply->fd);
    ort_buffer_free(&reply->headers);
    ort_buffer_free(&reply->body);
    *reply = (ort_reply){0};
}

void ort_reply_refuse(ort_reply *reply, unsigned code, const char *why) {
    ort_reply_free(reply);
    *reply = (ort_reply){code, "text/plain; charset=utf-8"};
    ort_buffer_print(&reply->body, "%s\n", why);
}

static bool take_number(const char **text, uint64_t *out) {
    if (!isdigit((uint8_t) * *text)) return false;
    char *end;
    *out = strtoull(*text, &end, 10);
    *text = end;
    return true;
}

unsigned ort_narrow_to_range(const char *range, ort_reply *reply) {
    uint64_t first = 0, last = UINT64_MAX;
    if (!range || strncasecmp(range, "bytes=", strlen("bytes=")) != 0) return 200;
    range += strlen("bytes=");
    bool has_first = take_number(&range, &first);
    if (*range++ != '-') return 200;
    bool has_last = take_number(&range, &last);
    if (*range || (!has_first && !has_last) || first > last) return 200;
    if (!has_first) first = reply->size - ORTHANT_MIN(last, reply->size), last = UINT64_MAX;
    if (first >= reply->size) return 416;
    reply->offset = first;
    reply->size = ORTHANT_MIN(last, reply->size - 1) - first + 1;
    return 206;
}

/* Reads a short range at once, so that it shares a packet with the headers and a failed read gets an HTTP status. */
static ort_status read_if_short(ort_store *store, ort_reply *reply, ort_error *err) {
    enum { SHORT_BYTES = 16 << 10 };
    if (reply->size > SHORT_BYTES) return ORTHANT_OK;
    ort_range range = {reply->offset, reply->size, ort_buffer_reset(&reply->body, reply->size)};
    if (!range.into) return ort_no_memory(err);
    if (reply->fd < 0) ORTHANT_TRY(ort_store_get_ranges(store, reply->key.text, &range, 1, err));
    else if (!ort_read_fully(reply->fd, range)) return ort_fail(err, ORTHANT_IO, "cannot read '%s'", reply->key.text);
    else close(reply->fd);
    reply->is_object = false;
    return ORTHANT_OK;
}

/* An object never changes, so its key is a strong ETag, and the same one on every server. */
static ort_status send_object(ort_store *store, const char *key, const ort_server_request *request, ort_reply *reply,
                              ort_error *err) {
    uint64_t whole;
    int fd = -1;
    ORTHANT_TRY(store->calls->open_file ? store->calls->open_file(store, reply->key.text, &fd, &whole, err)
                                        : store->calls->get_size(store, reply->key.text, &whole, err));
    reply->is_object = reply->is_immutable = true;
    reply->fd = fd;
    reply->size = whole;
    char etag[sizeof(ort_key) + 2];
    snprintf(etag, sizeof etag, "\"%s\"", key);
    ort_reply_header(reply, "ETag", "%s", etag);
    ort_reply_header(reply, "Accept-Ranges", "bytes");
    const char *held = request->header(request, "If-None-Match"), *if_range = request->header(request, "If-Range");
    if (held && (strstr(held, etag) || !strcmp(held, "*"))) reply->code = 304;
    else if (!if_range || !strcmp(if_range, etag))
        reply->code = ort_narrow_to_range(request->header(request, "Range"), reply);
    if (reply->code == 206)
        ort_reply_header(reply, "Content-Range", "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, reply->offset,
                         reply->offset + reply->size - 1, whole);
    if (reply->code == 416) {
        ort_reply_refuse(reply, 416, "the range lies beyond the object");
        ort_reply_header(reply, "Content-Range", "bytes */%" PRIu64, whole);
    }
    return reply->code / 100 == 2 ? read_if_short(store, reply, err) : ORTHANT_OK;
}

static ort_status describe(const ort_server_site *site, const char *name, const char *rest,
                           const ort_server_request *request, ort_reply *reply, ort_error *err) {
    const char *format = request->parameter(request, "format");
    if (format && strcmp(format, "json") != 0) return ort_fail(err, ORTHANT_INVALID, "the only format is json");
    if (!name) return ort_page_of_site(site, format, reply, err);
    ort_dataset *dataset;
    ORTHANT_TRY(ort_site_open_dataset(site, name, &dataset, err));
    ort_status status = rest && *rest ? ort_stripe_reply(dataset, request, reply, err)
                                      : ort_page_of_dataset(dataset, name, rest, format, reply, err);
    ort_dataset_close(dataset);
    return status;
}

ort_status ort_route(const ort_server_site *site, sem_t *turns, const ort_server_request *request, ort_reply *reply,
                     ort_error *err) {
    char name[2 * NAME_MAX];
    const char *path = request->path + (*request->path == '/'), *key = strchr(path, '/');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(path, "/"), path);
    *reply = (ort_reply){200, "application/octet-stream"};
    if (key && *++key && strcmp(key, "stripe.npy") != 0) {
        if (!ort_site_find(site, name, key, &reply->key)) return ort_fail(err, ORTHANT_NOT_FOUND, "no such route");
        return ort_is_object_key(key) ? send_object(site->store, key, request, reply, err)
                                      : ort_store_get(site->store, reply->key.text, &reply->body, err);
    }
    while (sem_wait(turns) != 0) {}
    ort_status status = describe(site, *path ? name : NULL, key, request, reply, err);
    sem_post(turns);
    return status;
}

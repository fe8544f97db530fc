#include "server/node.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/background.h"
#include "server/routes.h"
#include "server/server.h"
#include "store/disk/use.h"
#include "store/url.h"

enum { TIMEOUT_SECONDS = 30, LARGEST_RANGE = 64 << 20 };

struct ort_node_server {
    ort_server_options options;
    ort_server *server;
    ort_caller stopper;
    ort_background watching;
    char token[];
};

/* "GET /KEY" with one whole range. A node does not know an object's size. */
static ort_status route(void *disk, const ort_server_request *request, ort_reply *reply, ort_error *err) {
    *reply = (ort_reply){.type = "application/octet-stream", .size = UINT64_MAX};
    if ((reply->code = ort_narrow_to_range(request->header(request, "Range"), reply)) != 206)
        return ort_fail(err, ORTHANT_INVALID, "a node gives one range at a time");
    if (reply->size > LARGEST_RANGE) return ort_fail(err, ORTHANT_NOT_FOUND, "too large a range");
    ort_range range = {reply->offset, reply->size, ort_buffer_reset(&reply->body, reply->size)};
    if (!range.into) return ort_no_memory(err);
    if (*request->path != '/' || !ort_disk_share(disk, request->path + 1, range))
        return ort_fail(err, ORTHANT_NOT_FOUND, "not held");
    ort_reply_header(reply, "Content-Range", "bytes %" PRIu64 "-%" PRIu64 "/*", range.offset,
                     range.offset + range.size - 1);
    return ORTHANT_OK;
}

static void ignore(const char *message) { (void)message; }

static ort_status watch(void *server, ort_error *err) {
    (void)err;
    ort_server_watch(server);
    return ORTHANT_OK;
}

ort_status ort_node_server_start(ort_disk *disk, const char *address, const char *token, ort_node_server **out,
                                 ort_error *err) {
    if (!token || !ort_is_token(token))
        return ort_fail(err, ORTHANT_INVALID, "a node's token must be one word of visible ASCII characters");
    ort_node_server *self = calloc(1, sizeof *self + strlen(token) + 1);
    if (!self) return ort_no_memory(err);
    memcpy(self->token, token, strlen(token) + 1);
    self->options = (ort_server_options){address, 0, self->token, TIMEOUT_SECONDS, .on_failure = ignore};
    ort_status status = ort_server_start(&self->options, route, disk, &self->server, err);
    ort_caller *before = ort_caller_swap(&self->stopper);
    if (status == ORTHANT_OK) status = ort_background_start(&self->watching, watch, self->server, err);
    ort_caller_swap(before);
    if (status == ORTHANT_OK) *out = self;
    else ort_node_server_stop(self);
    return status;
}

const char *ort_node_server_url(const ort_node_server *self) { return ort_server_url(self->server); }

void ort_node_server_stop(ort_node_server *self) {
    if (!self) return;
    self->stopper.cancelled = true;
    ort_background_abandon(&self->watching);
    ort_server_stop(self->server);
    free(self);
}

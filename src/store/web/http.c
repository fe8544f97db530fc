/* A dataset on a web server, for reading: `orthant serve`, or any server of files. */
#include <stdlib.h>
#include <string.h>

#include "store/web/web.h"

static ort_status list(ort_store *store, ort_key_visitor visit, void *context, ort_error *err) {
    (void)visit, (void)context;
    return ort_fail(err, ORTHANT_INVALID, "'%s' cannot be listed over HTTP", store->location);
}

static ort_status bearer_header(ort_web_store *self, const char *token, const char **out, ort_error *err) {
    static const char start[] = "Authorization: Bearer ";
    if (!ort_is_token(token))
        return ort_fail(err, ORTHANT_INVALID, "ORTHANT_TOKEN may hold only visible ASCII characters, and no spaces");
    size_t size = sizeof start + strlen(token);
    char *header = ort_arena_zeroed(&self->arena, size);
    if (!header) return ort_no_memory(err);
    snprintf(header, size, "%s%s", start, token);
    *out = header;
    return ORTHANT_OK;
}

static ort_status connect_to(ort_web_store *self, const ort_url *url, bool is_peer, ort_error *err) {
    ort_http_identity identity = {
        .ca_bundle = getenv("CURL_CA_BUNDLE"), .follows_redirects = !is_peer, .is_near = is_peer};
    const char *token = getenv("ORTHANT_TOKEN");
    if (*url->user || *url->password) identity.user = url->user, identity.password = url->password;
    else if (token && *token) ORTHANT_TRY(bearer_header(self, token, &identity.header_if_asked, err));
    self->if_denied = "; set ORTHANT_TOKEN to its token";
    ort_buffer_print(&self->base, "%s://%s/", url->scheme, url->authority);
    ort_url_encode(&self->base, url->path, "/%");
    if (*url->path) ort_buffer_print(&self->base, "/");
    ORTHANT_TRY(ort_buffer_status(&self->base, err));
    return ort_http_client_open(&identity, &self->client, err);
}

ort_status ort_http_open(const ort_url *url, unsigned flags, ort_store **out, ort_error *err) {
    static const ort_store_calls calls = {ort_web_get_ranges,     ort_web_get,
                                          ort_web_get_size,       .list = list,
                                          .close = ort_web_close, .start_read = ort_web_start_read};
    if (flags & ORTHANT_STORE_WRITE)
        return ort_fail(err, ORTHANT_INVALID, "'%s' is read-only, as every dataset over HTTP is", url->shown);
    ort_web_store *self = ort_store_make(sizeof *self, &calls, url->shown);
    if (!self) return ort_no_memory(err);
    return ort_store_opened(&self->store, connect_to(self, url, flags & ORTHANT_STORE_PEER, err), out);
}

/* url.h: parses URLs of the form SCHEME://[USER[:PASSWORD]@]HOST[:PORT][/PATH], and does percent-encoding. */
#pragma once

#include "base/arena.h"

/* The parts of a URL. A missing part is an empty string, never NULL. */
typedef struct ort_url {
    const char *scheme;
    const char *user, *password; /* percent-decoded */
    const char *authority;       /* HOST[:PORT] */
    const char *path;            /* not decoded, and without slashes at either end */
    const char *shown;           /* the URL without user and password, for messages */
} ort_url;

/* Parses a URL into the arena. Error messages never quote the text, since a malformed URL may reveal a password. */
ORTHANT_MUST_USE ort_status ort_url_parse(const char *text, ort_arena *arena, ort_url *out, ort_error *err);

/* Appends `text` and a NUL, percent-encoding all but letters, digits, "-._~" and the characters in `kept`. */
void ort_url_encode(ort_buffer *out, const char *text, const char *kept);
/* Whether `text` is safe in an HTTP header: one or more visible ASCII characters. */
bool ort_is_token(const char *text);
/* Decodes percent escapes in place. Returns false if one of them is a NUL. */
bool ort_url_decode(char *text);

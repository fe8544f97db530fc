#include "base/error.h"

#include <errno.h>
#include <string.h>

/* Removes "user:password@" from any URL that a message quotes. */
static void remove_credentials(char *message) {
    for (char *host = message; (host = strstr(host, "://"));) {
        host += strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, "/ \n"));
        if (at) memmove(host, at + 1, strlen(at + 1) + 1);
    }
}

void ort_error_set(ort_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    remove_credentials(err->message);
}

void ort_error_prefix(ort_error *err, const char *format, ...) {
    ort_error cause = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    size_t used = strlen(err->message);
    snprintf(err->message + used, sizeof err->message - used, ": %s", cause.message);
    remove_credentials(err->message);
}

void ort_trap_raise(ort_trap *trap, ort_status status) {
    trap->status = status;
    longjmp(trap->exit, 1);
}

const char *ort_cause(int number) {
    switch (number) {
    case EACCES: return "Permission denied; ask its owner for access";
    case EMFILE: return "Too many open files; raise the limit with 'ulimit -n'";
    case ENOMEM: return "Cannot allocate memory; free some, or raise the limit on it";
    default: return strerror(number);
    }
}

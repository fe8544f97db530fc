/* broken_pipes.h: blocks SIGPIPE on the calling thread while hiredis or libcurl's TLS code, which may raise it, writes
 * to a socket. As a library, Orthant must not ignore the signal for the whole process. */
#pragma once

#include <signal.h>
#include <stdbool.h>

static inline sigset_t ort_broken_pipe(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

/* Blocks SIGPIPE on this thread, and returns the previous signal mask for ort_forget_broken_pipes to restore. */
static inline sigset_t ort_hold_broken_pipes(void) {
    sigset_t held = ort_broken_pipe(), before;
    pthread_sigmask(SIG_BLOCK, &held, &before);
    return before;
}

static inline void ort_forget_broken_pipes(const sigset_t *before, bool may_have_any) {
    sigset_t held = ort_broken_pipe();
    if (may_have_any) sigtimedwait(&held, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

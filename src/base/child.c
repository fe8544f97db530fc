#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/caller.h"
#include "base/json.h"
#include "base/threads.h"

enum { SOCKET_BYTES = 4 << 20, WAIT_MILLISECONDS = 50 };
/* python/orthant/child.py has the same numbers. */
enum { REPORT_DESCRIPTOR = 3, STATUS_NO_MEMORY = 71 };

static const char advice[] =
    "this format needs a Python that has Orthant's package (pip install .); ORTHANT_PYTHON chooses it";

static const char *find_interpreter(char beside[PATH_MAX]) {
    const ort_caller *caller = ort_caller_current();
    const char *chosen = caller && caller->python ? caller->python : getenv("ORTHANT_PYTHON");
    if (chosen && *chosen) return chosen;
    char self[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0 &&
        snprintf(beside, PATH_MAX, "%s/python3", dirname(self)) < PATH_MAX && access(beside, X_OK) == 0)
        return beside;
    return "python3";
}

static bool send_all(ort_python *child, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(child->socket, (const uint8_t *)bytes + done, size - done, MSG_NOSIGNAL);
        ort_error unused;
        if ((sent < 0 && errno != EINTR) || ort_check_interrupt(&unused) != ORTHANT_OK) return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

ort_status ort_python_receive(int fd, void *into, size_t size, ort_error *err) {
    if (!into) return ort_no_memory(err);
    for (size_t done = 0; done < size;) {
        ORTHANT_TRY(ort_check_interrupt(err));
        /* The wait is short, so that an interrupt is seen however long the writer is silent. */
        int ready = poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WAIT_MILLISECONDS);
        if (ready == 0 || (ready < 0 && errno == EINTR)) continue;
        ssize_t got = read(fd, (char *)into + done, size - done);
        if (got == 0 || (got < 0 && errno == ECONNRESET)) return ORTHANT_NOT_FOUND;
        if (got < 0 && errno != EINTR)
            return ort_fail(err, ORTHANT_IO, "cannot read from the reader: %s", strerror(errno));
        done += got < 0 ? 0 : (size_t)got;
    }
    return ORTHANT_OK;
}

ort_status ort_message_send(ort_python *child, json_t *note, const void *bytes, size_t size, ort_error *err) {
    char *text = ort_json_dump(note, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(note);
    if (!text) return ort_no_memory(err);
    uint64_t sizes[] = {strlen(text), size};
    bool sent = send_all(child, sizes, sizeof sizes) && send_all(child, text, sizes[0]) && send_all(child, bytes, size);
    free(text);
    ORTHANT_TRY(ort_check_interrupt(err));
    return sent ? ORTHANT_OK : ORTHANT_NOT_FOUND;
}

ort_status ort_python_out_of_step(ort_error *err) {
    return ort_fail(err, ORTHANT_IO, "the command and the Python package are of different versions");
}

ort_status ort_message_receive(ort_python *child, json_t **note, uint64_t *size, ort_error *err) {
    uint64_t sizes[2];
    ORTHANT_TRY(ort_python_receive(child->socket, sizes, sizeof sizes, err));
    *size = sizes[1];
    ort_buffer text = {0};
    ort_status status = ort_python_receive(child->socket, ort_buffer_reset(&text, sizes[0]), sizes[0], err);
    if (status == ORTHANT_OK) {
        bool ran_out;
        json_decref(*note);
        *note = ort_json_parse((const char *)text.bytes, text.size, JSON_ALLOW_NUL, NULL, &ran_out);
        if (!*note) status = ran_out ? ort_no_memory(err) : ort_python_out_of_step(err);
    }
    ort_buffer_free(&text);
    return status;
}

ort_status ort_message_failure(const json_t *note, ort_error *err) {
    const char *error = json_string_value(json_object_get(note, "error"));
    ort_status status = (ort_status)json_integer_value(json_object_get(note, "status"));
    return error ? ort_fail(err, status ? status : ORTHANT_IO, "%s", error) : ORTHANT_OK;
}

static ort_status cannot_start(const char *interpreter, int number, ort_error *err) {
    if (number == EMFILE || number == ENOMEM)
        return ort_fail(err, ORTHANT_IO, "cannot run '%s': %s", interpreter, ort_cause(number));
    const char *cure = number == EAGAIN ? "raise the limit on processes (ulimit -u)" : advice;
    return ort_fail(err, ORTHANT_IO, "cannot run '%s': %s; %s", interpreter, strerror(number), cure);
}

ort_status ort_python_start(const char *module, ort_python *out, ort_error *err) {
    char beside[PATH_MAX];
    /* -P: a file in the user's directory must not stand in for a module. */
    const char *words[] = {find_interpreter(beside), "-P", "-m", "orthant.child", module, NULL};
    int ends[2], report[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return cannot_start(words[0], errno, err);
    if (pipe2(report, O_CLOEXEC | O_NONBLOCK) != 0) {
        ort_status status = cannot_start(words[0], errno, err);
        close(ends[0]);
        close(ends[1]);
        return status;
    }
    setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, report[1], REPORT_DESCRIPTOR);
    /* Ctrl-C is ours to report. The child would print a traceback, or die first and look like the cause. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGINT);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t pid;
    int failure = posix_spawnp(&pid, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    close(report[1]);
    if (failure) {
        close(ends[0]);
        close(report[0]);
        return cannot_start(words[0], failure, err);
    }
    *out = (ort_python){pid, ends[0], report[0]};
    return ORTHANT_OK;
}

static int reap(ort_python *child) {
    int outcome = 0;
    close(child->socket);
    while (waitpid(child->pid, &outcome, 0) < 0 && errno == EINTR) {}
    child->pid = 0;
    return outcome;
}

ort_status ort_python_finish(ort_python *child, ort_error *err) {
    int outcome = reap(child);
    char line[2048]; /* a byte once the package has started, and then any fault */
    int size = (int)read(child->report, line, sizeof line);
    close(child->report);
    ORTHANT_TRY(ort_check_interrupt(err));
    if (size > 1)
        return ort_fail(err, WEXITSTATUS(outcome) == STATUS_NO_MEMORY ? ORTHANT_NO_MEMORY : ORTHANT_IO, "%.*s",
                        size - 1, line + 1);
    if (WIFSIGNALED(outcome))
        return ort_fail(err, ORTHANT_IO, "the child Python was ended by a signal: %s%s", strsignal(WTERMSIG(outcome)),
                        WTERMSIG(outcome) == SIGKILL ? "; if memory ran out, free some, or lower --memory" : "");
    if (WEXITSTATUS(outcome))
        return ort_fail(err, ORTHANT_IO, "the child Python failed with status %d; %s", WEXITSTATUS(outcome),
                        size > 0 ? "if memory ran out, free some, or raise the limit (ulimit -v)" : advice);
    return ORTHANT_OK;
}

void ort_python_stop(ort_python *child) {
    if (child->pid <= 0) return;
    kill(child->pid, SIGKILL);
    reap(child);
    close(child->report);
}

/* A site's command: COMMAND VERB FOLDER [ARGUMENT], with a pack's name on each line of its input. No shell reads any of
 * it. Its three streams are files in memory, so that neither side waits for the other, and so that it may leave a child
 * at work. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/format.h"
#include "base/hashset.h"
#include "base/threads.h"
#include "store/files.h"
#include "store/tape/driver.h"

enum {
    STREAMS = 3,
    REPLY_BYTES_FOR_A_PACK = 1024,
    COMPLAINT_BYTES = 1000,
    RELEASE_SECONDS = 10, /* for which one may go on after Ctrl-C */
};

static const char *const verbs[] = {"locate", "stage", "poll", "release", "migrate", "remove"};
static const char *const states[ORTHANT_PACK_STATES] = {"missing", "disk", "tape", "both", "recalling", "failed"};

typedef struct command {
    ort_tape_driver driver;
    char program[PATH_MAX], folder[PATH_MAX];
} command;

typedef struct call {
    const command *self;
    ort_tape_verb verb;
    ort_tape_file *files;
    size_t count;
    int streams[STREAMS];
    ort_buffer text;
    ort_hashset unanswered;
} call;

static ort_status fail(const call *job, const char *why, const char *detail, ort_error *err) {
    return ort_fail(err, ORTHANT_IO, "'%s %s %s' %s%s%s", job->self->program, verbs[job->verb], job->self->folder, why,
                    *detail ? ": " : "", detail);
}

static ort_status prepare(call *job, ort_error *err) {
    for (size_t i = 0; i < job->count; i++)
        ort_buffer_print(&job->text, "%s\n", ort_object_key(job->files[i].object).text);
    ORTHANT_TRY(ort_buffer_status(&job->text, err));
    bool ready = true;
    for (int i = 0; i < STREAMS && ready; i++) ready = (job->streams[i] = memfd_create("tape", MFD_CLOEXEC)) >= 0;
    ready = ready && ort_write_fully(job->streams[0], (ort_part){job->text.bytes, job->text.size}) &&
            lseek(job->streams[0], 0, SEEK_SET) == 0;
    return ready ? ORTHANT_OK : fail(job, "cannot start", ort_cause(errno), err);
}

/* In a group of its own, so that Ctrl-C is ours to report, and does not end a recall that others share. */
static ort_status start(const call *job, const char *argument, pid_t *child, ort_error *err) {
    const char *words[] = {job->self->program, verbs[job->verb], job->self->folder, argument, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++) posix_spawn_file_actions_adddup2(&actions, job->streams[i], i);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int failure = posix_spawnp(child, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure ? fail(job, "cannot start, as ORTHANT_TAPE_COMMAND has it", strerror(failure), err) : ORTHANT_OK;
}

/* The end of a stream, as text. */
static const char *read_back(call *job, int stream, uint64_t most) {
    struct stat facts;
    uint64_t whole = fstat(job->streams[stream], &facts) == 0 ? (uint64_t)facts.st_size : 0;
    uint64_t size = ORTHANT_MIN(whole, most);
    char *text = ort_buffer_reset(&job->text, size + 1);
    if (!text || !ort_read_fully(job->streams[stream], (ort_range){whole - size, size, text})) return NULL;
    while (size && (uint8_t)text[size - 1] <= ' ') size--;
    text[size] = 0;
    return text;
}

static ort_status finish(call *job, pid_t child, ort_error *err) {
    int outcome = 0;
    double began = ort_seconds();
    for (pid_t ended; (ended = waitpid(child, &outcome, WNOHANG)) != child;) {
        if (ended < 0) return fail(job, "cannot be waited for", ort_cause(errno), err);
        double waited = ort_seconds() - began;
        usleep((useconds_t)(1e6 * ORTHANT_MIN(0.0005 + waited / 10, 0.05)));
        if ((job->verb == ORTHANT_TAPE_RELEASE && waited < RELEASE_SECONDS) || ort_check_interrupt(err) == ORTHANT_OK)
            continue;
        kill(-child, SIGKILL);
        while (waitpid(child, &outcome, 0) < 0 && errno == EINTR) {}
        return ORTHANT_INTERRUPTED;
    }
    if (!outcome) return ORTHANT_OK;
    ort_short_text why;
    snprintf(why.text, sizeof why.text, WIFSIGNALED(outcome) ? "was ended by signal %d" : "failed with status %d",
             WIFSIGNALED(outcome) ? WTERMSIG(outcome) : WEXITSTATUS(outcome));
    const char *complaint = read_back(job, STDERR_FILENO, COMPLAINT_BYTES);
    return fail(job, why.text, complaint ? complaint : "", err);
}

/* "NAME STATE [TAPE POSITION]". False if it is no such line, about a pack that was asked for and not yet answered. */
static bool take_line(call *job, const char *line) {
    char name[sizeof(ort_key)], state[16], position[24] = "0", tape[sizeof job->files->tape] = "", *end;
    uint64_t object;
    int words = sscanf(line, "%31s %15s %47s %23s %c", name, state, tape, position, &(char){0});
    if ((words != 2 && words != 4) || !ort_object_of_key(name, &object)) return false;
    ort_tape_file *file = (ort_tape_file *)ort_hashset_next(&job->unanswered, object, &(size_t){0});
    if (!file || file->state != ORTHANT_PACK_STATES) return false;
    for (int i = 0; i < ORTHANT_PACK_STATES; i++)
        if (strcmp(state, states[i]) == 0) file->state = (ort_tape_state)i;
    memcpy(file->tape, tape, sizeof tape);
    file->position = strtoull(position, &end, 10);
    return file->state != ORTHANT_PACK_STATES && !*end;
}

static ort_status take_states(call *job, char *lines, ort_error *err) {
    for (ort_tape_file *file = job->files; file < job->files + job->count; file++) {
        file->state = ORTHANT_PACK_STATES;
        if (!ort_hashset_add(&job->unanswered, file->object, (uintptr_t)file)) return ort_no_memory(err);
    }
    for (const char *line; (line = strsep(&lines, "\n"));)
        if (*line && !take_line(job, line))
            return fail(job, "gave a line that is not NAME STATE [TAPE POSITION]", line, err);
    for (const ort_tape_file *file = job->files; file < job->files + job->count; file++)
        if (file->state == ORTHANT_PACK_STATES)
            return fail(job, "said nothing of a pack", ort_object_key(file->object).text, err);
    return ORTHANT_OK;
}

static ort_status run(call *job, ort_stage_id *id, ort_error *err) {
    ort_short_text seconds;
    pid_t child;
    snprintf(seconds.text, sizeof seconds.text, "%" PRIu64, job->self->driver.days * 86400);
    bool is_stage = job->verb == ORTHANT_TAPE_STAGE;
    ORTHANT_TRY(prepare(job, err));
    ORTHANT_TRY(start(job, is_stage ? seconds.text : *id->text ? id->text : NULL, &child, err));
    ORTHANT_TRY(finish(job, child, err));
    if (job->verb > ORTHANT_TAPE_POLL) return ORTHANT_OK;
    char *reply = (char *)read_back(job, STDOUT_FILENO, job->count * REPLY_BYTES_FOR_A_PACK);
    if (!reply) return ort_no_memory(err);
    if (!is_stage) return take_states(job, reply, err);
    if (!ort_is_stage_id(reply)) return fail(job, "gave no id of 1 to 111 letters, digits and ._:-", reply, err);
    memcpy(id->text, reply, strlen(reply) + 1);
    return ORTHANT_OK;
}

static ort_status call_command(ort_tape_driver *driver, ort_tape_verb verb, ort_tape_file *files, size_t count,
                               ort_stage_id *id, ort_error *err) {
    call job = {(command *)driver, verb, files, count, {-1, -1, -1}};
    ort_status status = run(&job, id, err);
    for (int i = 0; i < STREAMS && job.streams[i] >= 0; i++) close(job.streams[i]);
    ort_buffer_free(&job.text);
    ort_hashset_free(&job.unanswered);
    return status;
}

static void close_command(ort_tape_driver *driver) { free(driver); }

ort_status ort_tape_command_open(const char *folder, ort_tape_driver **out, ort_error *err) {
    const char *program = getenv("ORTHANT_TAPE_COMMAND");
    if (!program || !*program)
        return ort_fail(err, ORTHANT_IO, "the archive '%s' is on tape: set ORTHANT_TAPE_COMMAND to your site's command",
                        folder);
    command *self = malloc(sizeof *self);
    if (!self) return ort_no_memory(err);
    self->driver = (ort_tape_driver){call_command, close_command};
    snprintf(self->program, sizeof self->program, "%s", program);
    snprintf(self->folder, sizeof self->folder, "%s", folder);
    *out = &self->driver;
    return ORTHANT_OK;
}

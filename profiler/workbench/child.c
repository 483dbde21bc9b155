/* Forks children, trades lines of JSON with them, and watches their deadlines. */
#include "profiler/workbench/child.h"

#include "base/os/clock.h"
#include "base/os/orphan.h"
#include "base/units.h"
#include "profiler/report/output.h"
#include "profiler/workbench/workbench.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCH_MS 20
#define STARTING_SECONDS 120

/* Shared with the child. */
struct board {
    _Atomic uint64_t deadline_ns, allowed_ns;
    bool faulted;
    char step[sizeof((struct child_loss *)0)->step];
    char why[sizeof((struct child_loss *)0)->text];
};

struct child {
    pid_t pid; /* 0 once it is gone */
    int socket;
    FILE *errors; /* what the driver printed */
    struct board *board;
    uint64_t asked_ns, patience_ns; /* the second is 0 where only its steps have limits */
};

volatile sig_atomic_t child_interrupted;

static struct board *own_board;

json_t *json_text(const char *text)
{
    char *valid = allocated(utf8_valid(text));
    json_t *string = allocated(json_string(valid));
    free(valid);
    return string;
}

static void allow(struct board *board, double seconds)
{
    uint64_t ns = seconds < 1e9 ? (uint64_t)(seconds * 1e9) : UINT64_MAX / 2;
    board->allowed_ns = ns;
    board->deadline_ns = now_ns() + ns;
}

/* A peer that is gone shows when its answer is awaited. */
static void send_line(int socket, json_t *message)
{
    char *line = allocated(json_dumps(allocated(message), JSON_COMPACT | JSON_ENCODE_ANY));
    size_t size = strlen(line) + 1;
    line[size - 1] = '\n';
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(socket, line + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            break;
        done += sent > 0 ? sent : 0;
    }
    free(line);
    json_decref(message);
}

/* ---- In the child ---- */

void child_step(double seconds, const char *format, ...)
{
    if (!own_board)
        return;
    allow(own_board, seconds);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(own_board->step, sizeof own_board->step, format, arguments);
    va_end(arguments);
}

void child_give_up(const char *why)
{
    if (!own_board)
        return;
    snprintf(own_board->why, sizeof own_board->why, "%s", why);
    _exit(WORKBENCH_FAILURE);
}

void child_crash(const char *format, ...)
{
    char why[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    if (own_board)
        own_board->faulted = true;
    fail("%s", why);
}

/* It ends with _exit, since a driver's exit handlers can wait for a kernel that never ends. */
static _Noreturn void serve(const struct child *self, pid_t parent, int socket, child_job *job,
                            void *data)
{
    own_board = self->board;
    end_with_parent(parent);
    setpgid(0, 0); /* Ctrl-C is for the parent to act on */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(fileno(self->errors), STDERR_FILENO);

    FILE *requests = allocated(fdopen(socket, "r"));
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, requests) > 0;) {
        json_t *request = json_loads(line, JSON_DECODE_ANY, NULL);
        json_t *answer = job(data, request);
        json_decref(request);
        child_step(STARTING_SECONDS, "answering");
        send_line(socket, answer);
    }
    _exit(0);
}

/* ---- In the parent ---- */

struct child *child_start(child_job *job, void *data)
{
    struct child *child = allocated(calloc(1, sizeof *child));
    int ends[2];
    pid_t parent = getpid();
    fflush(NULL);
    child->board =
        mmap(NULL, sizeof *child->board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child->board == MAP_FAILED || !(child->errors = tmpfile()) ||
        fcntl(fileno(child->errors), F_SETFD, FD_CLOEXEC) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (child->pid = fork()) < 0)
        fail("cannot start a process: %s", strerror(errno));
    close(ends[child->pid ? 1 : 0]);
    if (!child->pid)
        serve(child, parent, ends[1], job, data);
    child->socket = ends[0];
    return child;
}

void child_ask(struct child *child, json_t *request)
{
    child->asked_ns = now_ns();
    child->patience_ns = 0;
    allow(child->board, STARTING_SECONDS);
    strcpy(child->board->step, "starting");
    send_line(child->socket, request);
}

/* With its group, which holds any compiler or linker that the driver started. */
static int end(struct child *child)
{
    int status = 0;
    kill(-child->pid, SIGKILL);
    kill(child->pid, SIGKILL);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->pid = 0;
    return status;
}

/* A driver that aborts has said why. */
static void add_last_words(struct child *child, struct child_loss *loss)
{
    char tail[400];
    off_t size = lseek(fileno(child->errors), 0, SEEK_END), most = sizeof tail - 1;
    ssize_t got = pread(fileno(child->errors), tail, most, size > most ? size - most : 0);
    while (got > 0 && tail[got - 1] == '\n')
        got--;
    tail[got > 0 ? got : 0] = '\0';
    const char *line = strrchr(tail, '\n');
    size_t used = strlen(loss->text);
    if (got > 0)
        snprintf(loss->text + used, sizeof loss->text - used, "; the driver's last line was: %s",
                 line ? line + 1 : tail);
}

static void lose(struct child *child, enum child_end how, struct child_loss *loss)
{
    int status = end(child);
    struct board *board = child->board;
    loss->end = *board->why && !board->faulted ? CHILD_FAILED : how;
    snprintf(loss->step, sizeof loss->step, "%.*s", (int)sizeof board->step - 1, board->step);
    if (*board->why)
        snprintf(loss->text, sizeof loss->text, "%.*s", (int)sizeof board->why - 1, board->why);
    else if (how == CHILD_INTERRUPTED)
        snprintf(loss->text, sizeof loss->text, "interrupted");
    else if (how == CHILD_HUNG)
        snprintf(loss->text, sizeof loss->text, "was still %s after %s, and was stopped",
                 loss->step, show_time(board->allowed_ns).text);
    else if (WIFSIGNALED(status))
        snprintf(loss->text, sizeof loss->text, "crashed (%s) while %s",
                 strsignal(WTERMSIG(status)), loss->step);
    else
        snprintf(loss->text, sizeof loss->text, "crashed (exit status %d) while %s",
                 WEXITSTATUS(status), loss->step);
    if (loss->end == CHILD_CRASHED && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV))
        add_last_words(child, loss);
}

void child_hurry(struct child *child, double seconds)
{
    child->patience_ns = (uint64_t)(seconds * 1e9);
}

static bool is_overdue(struct child *child)
{
    if (!child->patience_ns || now_ns() <= child->asked_ns + child->patience_ns)
        return now_ns() > child->board->deadline_ns;
    child->board->allowed_ns = child->patience_ns;
    return true;
}

json_t *child_answer(struct child *child, struct child_loss *loss)
{
    char *line = NULL;
    size_t size = 0;
    enum child_end how = CHILD_CRASHED;
    while (!size || line[size - 1] != '\n') {
        if (poll(&(struct pollfd){child->socket, POLLIN, 0}, 1, WATCH_MS) > 0) {
            enum { CHUNK = 65536 };
            line = allocated(realloc(line, size + CHUNK));
            ssize_t got = read(child->socket, line + size, CHUNK);
            if (got <= 0)
                break;
            size += got;
        } else if (child_interrupted || is_overdue(child)) {
            how = child_interrupted ? CHILD_INTERRUPTED : CHILD_HUNG;
            break;
        }
    }
    json_t *answer = size ? json_loadb(line, size, JSON_DECODE_ANY, NULL) : NULL;
    free(line);
    if (!answer)
        lose(child, how, loss);
    return answer;
}

void child_stop(struct child *child)
{
    if (!child)
        return;
    if (child->pid)
        end(child);
    close(child->socket);
    fclose(child->errors);
    munmap(child->board, sizeof *child->board);
    free(child);
}

json_t *child_run(child_job *job, void *data, struct child_loss *loss)
{
    struct child *child = child_start(job, data);
    child_ask(child, json_null());
    json_t *answer = child_answer(child, loss);
    child_stop(child);
    return answer;
}

/*
 * Starts the program and waits for it, so that it gets each signal once, as it would on its own.
 *
 * The program stays in our process group. So a signal for the group, such as Ctrl-C, reaches it
 * directly, while one for this process alone must be passed on. A signal does not say which it is,
 * so an idle third member of the group, the witness, is asked whether it got the signal too.
 */
#include "base/os/orphan.h"
#include "base/os/program.h"
#include "base/os/thread.h"
#include "profiler/cli/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a signal for the group may take to get from one member to the next. */
static const struct timespec grace = {.tv_nsec = 50000000}, no_time;

/* Our own writes must fail, not kill us; and with SIGCHLD ignored there would be no status. */
static struct {
    int number;
    sighandler_t ours, inherited;
} dispositions[] = {{SIGPIPE, SIG_IGN, NULL}, {SIGXFSZ, SIG_IGN, NULL}, {SIGCHLD, SIG_DFL, NULL}};

#define DISPOSITION_COUNT (sizeof dispositions / sizeof *dispositions)

static sigset_t held, inherited_mask;
static pid_t witness = -1;
static int witness_socket = -1;

/* Advice for a missing command that was written as for a shell, or "". */
static const char *shell_advice(const char *name)
{
    if (name[strcspn(name, "/= ")] == '=')
        return "; set variables before 'oclap', or put 'env' first";
    return strchr(name, ' ') ? "; give its arguments as separate words, or use 'sh -c'" : "";
}

static int complain(const char *name, int error)
{
    cli_say("cannot run '%s': %s%s", name, strerror(error),
            error == ENOENT ? shell_advice(name) : "");
    return error == ENOENT ? RUN_NOT_FOUND : RUN_CANNOT_EXECUTE;
}

static int why_not_executable(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0)
        return errno;
    return S_ISDIR(about.st_mode) ? EISDIR : 0;
}

char *child_find(const char *name)
{
    if (strchr(name, '/') || !*name) {
        int error = why_not_executable(name);
        if (error)
            exit(complain(name, error));
        return cli_format("%s", name);
    }
    bool denied = false;
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        int length = strcspn(folder, ":");
        char *path = cli_format("%.*s%s/%s", length, folder, length ? "" : ".", name);
        int error = why_not_executable(path);
        if (!error)
            return path;
        denied |= error == EACCES && access(path, F_OK) == 0;
        free(path);
        if (!*(folder += length))
            break;
    }
    if (denied)
        exit(complain(name, EACCES));
    if (why_not_executable(name))
        cli_say("cannot run '%s': command not found%s", name, shell_advice(name));
    else
        cli_say("cannot run '%s': command not found; did you mean './%s'?", name, name);
    exit(RUN_NOT_FOUND);
}

static _Noreturn void be_witness(int socket)
{
    /* Under our name it would be signalled by killall as well, and give the wrong answer. */
    os_thread_rename("signal-witness");
    os_hide_program_name();
    for (int number; recv(socket, &number, sizeof number, 0) == sizeof number;) {
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, number);
        bool seen = sigtimedwait(&one, NULL, &grace) == number;
        send(socket, &seen, sizeof seen, 0);
    }
    _exit(0);
}

static void start_witness(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    if ((witness = fork()) == 0) {
        close(ends[0]);
        be_witness(ends[1]);
    }
    close(ends[1]);
    /* Out of the way of standard error, should that be closed. */
    witness_socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(ends[0]);
}

static bool sent_to_group(int number)
{
    bool seen = false;
    if (send(witness_socket, &number, sizeof number, 0) < 0 ||
        recv(witness_socket, &seen, sizeof seen, 0) <= 0 || !seen)
        return false;
    /* timeout(1) signals this process and then its group; that is one signal, not two. */
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    sigtimedwait(&one, NULL, &no_time);
    return true;
}

void child_hold_signals(void)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGABRT, SIGXCPU, SIGCHLD};
    sigemptyset(&held);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&held, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&held, number);
    sigprocmask(SIG_BLOCK, &held, &inherited_mask);
    for (size_t i = 0; i < DISPOSITION_COUNT; i++)
        dispositions[i].inherited = signal(dispositions[i].number, dispositions[i].ours);
    start_witness();
}

void child_release_signals(void)
{
    close(witness_socket);
    if (witness > 0) {
        kill(witness, SIGKILL);
        waitpid(witness, NULL, 0);
    }
    while (sigtimedwait(&held, NULL, &no_time) > 0)
        continue; /* these were meant for the program */
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

bool child_is_witness(int pid)
{
    return pid == witness;
}

/* Also buries the orphans that this process may have adopted. */
static bool has_ended(pid_t pid, int *status)
{
    pid_t ended;
    while ((ended = waitpid(-1, status, WNOHANG)) > 0 && ended != pid)
        witness = ended == witness ? -1 : witness;
    return ended != 0;
}

static _Noreturn void become(const char *program, char **arguments, pid_t parent, int failure_pipe)
{
    /* SIGKILL cannot be passed on, and must not leave the program running. */
    end_with_parent(parent);
    for (size_t i = 0; i < DISPOSITION_COUNT; i++)
        signal(dispositions[i].number, dispositions[i].inherited);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(program, arguments);
    int error = errno;
    _exit(write(failure_pipe, &error, sizeof error) < 0 ? RUN_FAILED : RUN_CANNOT_EXECUTE);
}

static struct outcome wait_for(pid_t pid, struct aftermath *after)
{
    struct outcome outcome = {.started = true};
    int status = 0;
    while (!has_ended(pid, &status)) {
        siginfo_t about;
        struct timespec rest = after ? strays_look(after) : no_time;
        int number = sigtimedwait(&held, &about, after ? &rest : NULL);
        if (number < 0 || number == SIGCHLD)
            continue;
        outcome.interrupted |= number == SIGINT || number == SIGTERM || number == SIGQUIT;
        bool to_group = sent_to_group(number);
        if (about.si_pid == pid) { /* it signals its parent, as some servers do once ready */
            if (!to_group)
                kill(getppid(), number);
        } else if (!to_group || getpgid(pid) != getpgrp()) {
            kill(pid, number);
        }
    }
    outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return outcome;
}

struct outcome child_run(const char *program, char **arguments, struct aftermath *after)
{
    int failure_pipe[2], error = 0;
    pid_t self = getpid(), pid = pipe2(failure_pipe, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0) {
        complain(arguments[0], errno);
        return (struct outcome){.status = RUN_FAILED};
    }
    if (pid == 0)
        become(program, arguments, self, failure_pipe[1]);
    close(failure_pipe[1]);
    bool failed = read(failure_pipe[0], &error, sizeof error) == sizeof error;
    close(failure_pipe[0]);
    struct outcome outcome = wait_for(pid, after);
    if (failed && error == ENOENT) {
        cli_say("cannot run '%s': the interpreter that it names is missing", arguments[0]);
        return (struct outcome){.status = RUN_NOT_FOUND};
    }
    return failed ? (struct outcome){.status = complain(arguments[0], error)} : outcome;
}

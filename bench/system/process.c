/* Each child leads a process group of its own, so that killing it kills whatever it started. */
#include "system/process.h"

#include "system/clock.h"
#include "system/files.h"
#include "system/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a child that is told to stop has to stop its own children and tidy up. */
static const double GRACE_SECONDS = 2;

static const int INTERRUPTS[] = {SIGINT, SIGTERM, SIGHUP};
enum { INTERRUPT_COUNT = sizeof INTERRUPTS / sizeof *INTERRUPTS };

static volatile sig_atomic_t caught;

typedef struct child {
    pid_t id;        /* 0 when not running */
    double deadline; /* 0 for none */
    bool stopping;   /* its result is settled, and it has until the deadline to end */
} child;

static void note_interrupt(int number) { caught = number; }

void process_catch_interrupts(void) {
    struct sigaction action = {.sa_handler = note_interrupt, .sa_flags = SA_RESTART}, before;
    for (int i = 0; i < INTERRUPT_COUNT; i++) {
        sigaction(INTERRUPTS[i], NULL, &before);
        /* What nohup ignores stays ignored. */
        if (INTERRUPTS[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(INTERRUPTS[i], &action, NULL);
    }
}

int process_interrupted(void) { return caught; }

static double seconds_now(void) { return (double)clock_now() / 1e9; }

static bool redirect(int stream, const char *path, int flags) {
    int file = open(path ? path : "/dev/null", flags, 0666);
    if (file < 0 || dup2(file, stream) < 0) return false;
    if (file != stream) close(file);
    return true;
}

static bool redirect_streams(const process_def *def) {
    const int writing = O_WRONLY | O_CREAT | O_TRUNC;
    if (!redirect(STDIN_FILENO, def->input, O_RDONLY)) return false;
    if (!redirect(STDOUT_FILENO, def->output, writing)) return false;
    if (def->inherit_errors) return true;
    if (def->errors && def->output && strcmp(def->errors, def->output) == 0)
        return dup2(STDOUT_FILENO, STDERR_FILENO) >= 0;
    return redirect(STDERR_FILENO, def->errors, writing);
}

/* Returns only if the program could not be started. */
static void become(const process_def *def) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    for (int i = 0; i < INTERRUPT_COUNT; i++) signal(INTERRUPTS[i], SIG_DFL);
    signal(SIGTTOU, SIG_IGN); /* outside the terminal's group, it may still write errors there */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!redirect_streams(def) || (def->folder && chdir(def->folder) != 0)) return;
    for (const char *const *entry = def->environment; entry && *entry; entry++)
        if (strchr(*entry, '=') ? putenv((char *)*entry) : unsetenv(*entry)) return;
    execvp(def->arguments[0], (char *const *)def->arguments);
}

/* Returns 0, or errno. The pipe closes unwritten when the program starts. */
static int start(const process_def *def, child *started) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
    pid_t id = fork();
    if (id == 0) {
        become(def);
        int cause = errno;
        _exit(write(ends[1], &cause, sizeof cause) > 0 ? 127 : 126);
    }
    int cause = id < 0 ? errno : 0;
    close(ends[1]);
    if (id > 0 && read(ends[0], &cause, sizeof cause) > 0) waitpid(id, NULL, 0);
    close(ends[0]);
    if (!cause) *started = (child){id, def->timeout > 0 ? seconds_now() + def->timeout : 0, false};
    return cause;
}

/* Collects the child if it has ended, and stops it if it must. Returns whether it has ended. */
static bool attend(child *running, process_result *result) {
    siginfo_t info = {0};
    /* Left unreaped for now, so that no other process can take its group's number. */
    if (waitid(P_PID, (id_t)running->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid) {
        kill(-running->id, SIGKILL);
        waitpid(running->id, NULL, 0);
        if (!running->stopping)
            *result = (process_result){
                info.si_code == CLD_EXITED ? PROCESS_EXITED : PROCESS_SIGNALLED, info.si_status};
        running->id = 0;
        return true;
    }
    bool late = running->deadline > 0 && seconds_now() >= running->deadline;
    if (running->stopping) {
        if (late) kill(-running->id, SIGKILL);
    } else if (late || caught) {
        *result = (process_result){caught ? PROCESS_INTERRUPTED : PROCESS_TIMED_OUT, 0};
        *running = (child){running->id, seconds_now() + GRACE_SECONDS, true};
        kill(-running->id, SIGTERM);
    }
    return false;
}

void process_run_all(const process_def *defs, process_result *results, size_t count,
                     size_t at_once) {
    child *children = allocated(calloc(count + 1, sizeof *children));
    sigset_t ended, before;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &ended, &before);
    size_t next = 0, running = 0;
    while (next < count || running) {
        for (; next < count && (running < at_once || !running); next++) {
            results[next] = (process_result){PROCESS_INTERRUPTED, 0};
            if (caught) continue;
            int cause = start(&defs[next], &children[next]);
            if (cause) results[next] = (process_result){PROCESS_NOT_STARTED, cause};
            running += !cause;
        }
        if (running) sigtimedwait(&ended, NULL, &(struct timespec){.tv_nsec = 100000000});
        for (size_t i = 0; i < next; i++)
            if (children[i].id && attend(&children[i], &results[i])) running--;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    free(children);
}

process_result process_run(const process_def *def) {
    process_result result;
    process_run_all(def, &result, 1, 1);
    return result;
}

char *process_output(const char *const *arguments, const char *folder) {
    int kept = memfd_create("output", MFD_CLOEXEC); /* which a full $TMPDIR cannot cut short */
    if (kept < 0) return NULL;
    char *path = text_format("/proc/self/fd/%d", kept);
    process_def def = {.arguments = arguments, .folder = folder, .output = path};
    size_t size = 0;
    char *output = process_succeeded(process_run(&def)) ? file_read(path, &size) : NULL;
    while (output && size && output[size - 1] == '\n') output[--size] = 0;
    close(kept);
    free(path);
    return output;
}

bool process_available(const char *program) {
    if (strchr(program, '/')) return access(program, X_OK) == 0;
    bool found = false;
    for (const char *rest = getenv("PATH"); rest && *rest && !found; rest += *rest == ':') {
        int length = (int)strcspn(rest, ":");
        char *path = text_format("%.*s%s%s", length, rest, length ? "/" : "", program);
        found = file_exists(path) && access(path, X_OK) == 0;
        free(path);
        rest += length;
    }
    return found;
}

size_t process_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

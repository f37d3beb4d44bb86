/* flowedit: serves the editor for one folder, until it is interrupted. */
#include "http.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static const char usage[] =
    "usage: flowedit [OPTION]... FOLDER\n"
    "Edits, plays and debugs the graphs in FOLDER, in a browser.\n"
    "\n"
    "  --no-open     only print the address\n"
    "  --port N      listen at this port of 127.0.0.1; by default at a free one\n"
    "  --page DIR    serve the page from DIR, in place of the one that is built in\n"
    "  --version, --help\n"
    "\n"
    "To debug a game, start it with FLOW_EDITOR set to the address.\n";

static bool make_secret(secret *made) {
    unsigned long long words[2];
    if (getentropy(words, sizeof words) != 0) return false;
    snprintf(made->text, sizeof made->text, "%016llx%016llx", words[0], words[1]);
    return true;
}

static void open_browser(const server *s) {
    char address[96];
    snprintf(address, sizeof address, "http://127.0.0.1:%u/launch?key=%s", (unsigned)s->port,
             s->launch_key.text);
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    /* In a session of its own, a new browser outlives the interrupt that ends the server. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
    int failed = posix_spawnp(NULL, "xdg-open", NULL, &attributes,
                              (char *[]){"xdg-open", address, NULL}, environ);
    if (failed)
        fprintf(stderr, "flowedit: cannot run xdg-open (%s): open the address yourself\n",
                strerror(failed));
    posix_spawnattr_destroy(&attributes);
}

static int serve(server *s, uint16_t port, bool opens) {
    sigset_t endings, blocked;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    blocked = endings;
    sigaddset(&blocked, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    struct MHD_Daemon *daemon =
        make_secret(&s->token) && make_secret(&s->launch_key) ? http_start(s, port) : NULL;
    if (!daemon) {
        fprintf(stderr, "flowedit: cannot listen at 127.0.0.1:%u: %s\n", (unsigned)port,
                strerror(errno));
        return 2;
    }
    printf("http://127.0.0.1:%u/#token=%s\n", (unsigned)s->port, s->token.text);
    fflush(stdout);
    if (opens) open_browser(s);
    sigwait(&endings, &(int){0});
    sessions_close(&s->sessions);
    http_stop(daemon);
    return 0;
}

static int wrong_call(const char *problem) {
    if (problem) fprintf(stderr, "flowedit: %s\n", problem);
    fputs(usage, stderr);
    return 2;
}

int main(int count, char **arguments) {
    static const struct option options[] = {
        {"no-open", no_argument, NULL, 'n'},    {"port", required_argument, NULL, 'p'},
        {"page", required_argument, NULL, 'g'}, {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},       {NULL, 0, NULL, 0}};
    static server s = {.sessions = SESSIONS_INITIALIZER};
    bool opens = true;
    unsigned long port = 0;
    for (int option; (option = getopt_long(count, arguments, "h", options, NULL)) != -1;) {
        char *end = NULL;
        switch (option) {
        case 'n': opens = false; break;
        case 'g': s.page_folder = optarg; break;
        case 'v': return printf("flowedit %s\n", flow_version()) < 0;
        case 'h': return fputs(usage, stdout) < 0;
        case 'p':
            port = strtoul(optarg, &end, 10);
            if (*end || end == optarg || port > UINT16_MAX)
                return wrong_call("a port is a number from 0 to 65535");
            break;
        default: return wrong_call(NULL);
        }
    }
    if (count - optind != 1) return wrong_call("give one folder");
    int status = 2;
    if (folder_open(&s.folder, arguments[optind]))
        status = serve(&s, (uint16_t)port, opens);
    else
        fprintf(stderr, "flowedit: %s: %s\n", arguments[optind], strerror(errno));
    folder_close(&s.folder);
    return status;
}

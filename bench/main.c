#include "commands.h"
#include "measure/progress.h"
#include "system/process.h"
#include "system/text.h"

#include <flow/base.h>

#include <errno.h>
#include <signal.h>
#include <string.h>

static const struct command {
    const char *name, *summary;
    int (*run)(int count, char **arguments);
} COMMANDS[] = {
    {"run", "time scenarios as graphs, Lua and C, and write the reports", command_run},
    {"verify", "check that the contenders agree, and show where they do not", command_verify},
    {"new", "write a small scenario to edit", command_new},
    {"list", "name the shipped scenarios and the contenders", command_list},
    {"report", "make the reports again from results.json", command_report},
    {"profile", "show where a scenario's time goes", command_profile},
    {"baseline", "record instructions, allocations, memory and checksums", command_baseline},
    {"check", "compare those with the baseline, or with another commit", command_check},
    {"compare", "compare two saved runs", command_compare},
};
enum { COMMAND_COUNT = sizeof COMMANDS / sizeof *COMMANDS };

static void print_help(FILE *out) {
    fputs("Usage: flowbench COMMAND [ARGUMENT...]\n"
          "Runs one behaviour as a graph and as Lua, and guards its performance.\n\n",
          out);
    for (int i = 0; i < COMMAND_COUNT; i++)
        fprintf(out, "  %-10s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\n`flowbench COMMAND --help` lists a command's options; --version gives the version.\n"
          "The exit status is 0, 1 when results differ or performance regressed, and 2 when it\n"
          "could not run or compare.\n",
          out);
}

static int dispatch(int count, char **arguments) {
    const char *name = arguments[0];
    if (strcmp(name, "--version") == 0) {
        puts("flowbench " FLOW_VERSION);
        return EXIT_FINE;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return EXIT_FINE;
    }
    for (int i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(name, COMMANDS[i].name) == 0) return COMMANDS[i].run(count, arguments);
    return complain("unknown command \"%s\"; see `flowbench --help`", name);
}

int main(int count, char **arguments) {
    if (count < 2) {
        print_help(stderr);
        return EXIT_CANNOT;
    }
    process_catch_interrupts();
    signal(SIGXFSZ, SIG_IGN); /* a file too large is then a failed write, like a full disk */
    int status = dispatch(count - 1, arguments + 1);
    if (fflush(stdout) != 0) status = complain("cannot write the output: %s", strerror(errno));
    if (process_interrupted()) {
        progress_clear();
        complain("interrupted");
        /* Dying of the signal tells a calling shell or make to stop too. */
        signal(process_interrupted(), SIG_DFL);
        raise(process_interrupted());
    }
    return status;
}

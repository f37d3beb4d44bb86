/* flowbench's commands. Each parses its own arguments, of which the first is its name, answers
 * --help, and returns the exit status. */
#ifndef BENCH_COMMANDS_H
#define BENCH_COMMANDS_H

int command_run(int count, char **arguments);
int command_verify(int count, char **arguments);
int command_new(int count, char **arguments);
int command_list(int count, char **arguments);
int command_report(int count, char **arguments);
int command_profile(int count, char **arguments);
int command_baseline(int count, char **arguments);
int command_check(int count, char **arguments);
int command_compare(int count, char **arguments);

#endif

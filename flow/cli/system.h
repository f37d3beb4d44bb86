/* What flowc asks of POSIX or of Windows. All text is UTF-8, and a failure sets errno. */
#ifndef FLOW_CLI_SYSTEM_H
#define FLOW_CLI_SYSTEM_H

#include "base/buffer.h"

#include <stdio.h>

/* Readies the standard streams, and returns main()'s arguments. NULL without memory. */
char **system_start(char **arguments);

typedef enum file_kind { NO_FILE, PLAIN_FILE, FOLDER, DEVICE } file_kind;

typedef struct file_facts {
    file_kind kind;
    uint64_t identity[2]; /* the same by whatever path or link; the second is 0 if it is unknown */
} file_facts;

file_facts system_look_at(const char *path);
bool system_list(const char *folder, void (*take)(void *user, const char *name), void *user);

/* Calls `write` where no signal interrupts it. */
bool system_uninterrupted(bool (*write)(const void *work), const void *work);
long system_process_number(void);
/* Waits until what was flushed is on the disk. */
bool system_settle(FILE *file);
/* Replaces `to`, in one step. */
bool system_move(const char *from, const char *to);
void system_remove(const char *path);

/* Has Graphviz draw a dot file as SVG, or says on stderr why not. */
bool system_render(const flow_buffer *dot, flow_buffer *svg);

#endif

/* The page's own files. */
#ifndef FLOWEDIT_PAGE_H
#define FLOWEDIT_PAGE_H

#include "reply.h"

typedef struct page_file {
    const char *name;
    const unsigned char *bytes;
    size_t size;
} page_file;

/* Made by the build. It ends at a file with no name. */
extern const page_file page_files[];

/* From `folder`, or with NULL from those that are built in. */
reply get_page(const char *folder, const char *url);

#endif

/* The requests that list, read and write files. */
#ifndef FLOWEDIT_FILES_H
#define FLOWEDIT_FILES_H

#include "server.h"

reply list_files(const request *r);
reply get_file(const request *r);
reply put_file(const request *r);
reply move_file(const request *r);

#endif

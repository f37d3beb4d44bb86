/* Finding the graphs in a folder. */
#ifndef FLOW_CLI_FOLDER_H
#define FLOW_CLI_FOLDER_H

#include "ir/work.h"

typedef FLOW_ARRAY(const char *) path_list;

bool is_folder(const char *path);

/* Adds the .flow files in the folder and below it, sorted, leaving out whatever has a name that
 * starts with a dot. Says why and returns false if some part cannot be read, or there are none. */
bool list_graphs(flow_work *work, const char *folder, path_list *paths);

#endif

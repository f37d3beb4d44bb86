#include "commands.h"

#include "commands/options.h"
#include "measure/home.h"
#include "system/files.h"
#include "system/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Usage: flowbench new DIR [--plain]\n"
    "Writes a small working scenario into DIR: scenario.lua, a graph and its Lua twin.\n"
    "It never overwrites a file.\n\n"
    "  --plain  write only a plain.lua, to time Lua that you already have\n";

static bool is_free(const char *folder, const char *name) {
    char *path = text_format("%s/%s", folder, name);
    bool taken = file_exists(path);
    if (taken) complain("%s exists already; nothing was written", path);
    free(path);
    return !taken;
}

static bool copy(const char *from, const char *to, const char *name) {
    char *source = text_format("%s/%s", from, name), *target = text_format("%s/%s", to, name);
    size_t size;
    char *bytes = file_read(source, &size);
    bool copied = bytes && file_write(target, bytes, size);
    if (copied)
        printf("Wrote %s\n", target);
    else
        complain("cannot %s %s: %s", bytes ? "write" : "read", bytes ? target : source,
                 strerror(errno));
    free(bytes);
    free(target);
    free(source);
    return copied;
}

int command_new(int count, char **arguments) {
    bool plain = false;
    int status = options_parse_flag(count, arguments, HELP, "plain", &plain);
    if (status != OPTIONS_PROCEED) return status;
    if (count - optind != 1 || !*arguments[optind])
        return complain("new needs one folder, as in `flowbench new my_scenario`");
    if (!home_folder()) return EXIT_CANNOT;
    const char *folder = arguments[optind];
    char *template = text_format("%s/template/%s", home_folder(), plain ? "plain" : "graph");
    json_t *names = folder_list(template);
    bool fine = json_array_size(names) > 0;
    if (!fine) complain("%s is missing", template);
    for (size_t i = 0; fine && i < json_array_size(names); i++)
        fine = is_free(folder, json_string_value(json_array_get(names, i)));
    for (size_t i = 0; fine && i < json_array_size(names); i++)
        fine = copy(template, folder, json_string_value(json_array_get(names, i)));
    if (fine) printf("Edit %s, then give that folder to `flowbench run`.\n", plain ? "it" : "them");
    json_decref(names);
    free(template);
    return fine ? EXIT_FINE : EXIT_CANNOT;
}

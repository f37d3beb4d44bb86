#include "measure/home.h"

#include "system/files.h"
#include "system/text.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static const char *program_folder(void) {
    static char *folder;
    if (!folder) {
        char *program = realpath("/proc/self/exe", NULL);
        folder = allocated(strdup(program ? dirname(program) : "."));
        free(program);
    }
    return folder;
}

/* `folder/name` without links or dots, if it holds the file `mark`. */
static char *marked_folder(const char *folder, const char *name, const char *mark) {
    char *path = text_format("%s%s%s", folder, *folder ? "/" : "", name);
    char *file = text_format("%s/%s", path, mark);
    char *found = file_exists(file) ? realpath(path, NULL) : NULL;
    free(file);
    free(path);
    return found;
}

const char *home_folder(void) {
    static char *home;
    static const char *const places[] = {"bench", "../lib/flowbench", "../bench"};
    for (size_t i = 0; !home && i < sizeof places / sizeof *places; i++)
        home = marked_folder(program_folder(), places[i], "worker-lua5.4");
    if (!home)
        complain("cannot find the workers in %s/bench or in %s/../lib/flowbench", program_folder(),
                 program_folder());
    return home;
}

const char *home_flowc(void) {
    static char *path;
    if (!path) path = text_format("%s/flowc", program_folder());
    return file_exists(path) ? path : "flowc";
}

static json_t *scenarios_in(const char *part) {
    if (!home_folder()) return NULL;
    char *root = text_format("%s/%s", home_folder(), part);
    json_t *names = folder_list(root), *folders = json_array(), *name;
    size_t i;
    json_array_foreach(names, i, name) {
        char *folder = marked_folder(root, json_string_value(name), "scenario.lua");
        if (folder) json_array_append_new(folders, json_string_nocheck(folder));
        free(folder);
    }
    json_decref(names);
    free(root);
    return folders;
}

json_t *home_claims(void) { return scenarios_in("claims"); }

bool folder_is_scenario(const char *folder) {
    char *described = marked_folder("", folder, "scenario.lua");
    char *plain = marked_folder("", folder, "plain.lua");
    bool found = described || plain;
    free(described);
    free(plain);
    return found;
}

static char *find_scenario(const char *name) {
    char *folder = folder_is_scenario(name) ? realpath(name, NULL) : NULL;
    if (!folder && !strchr(name, '/')) {
        char *shipped = text_format("%s/scenarios", home_folder());
        folder = marked_folder(shipped, name, "scenario.lua");
        free(shipped);
    }
    if (folder) return folder;
    if (folder_exists(name))
        complain("%s holds no scenario.lua and no plain.lua; `flowbench new [--plain] DIR` writes "
                 "one to edit",
                 name);
    else if (file_exists(name))
        complain("%s is a file; give the scenario's folder", name);
    else
        complain("%s is neither a folder nor a shipped scenario; see `flowbench list`", name);
    return NULL;
}

/* Results and baselines know a scenario by its folder's name alone. */
static bool name_is_free(const json_t *folders, const char *folder) {
    for (size_t i = 0; i < json_array_size(folders); i++) {
        const char *other = json_string_value(json_array_get(folders, i));
        if (strcmp(strrchr(other, '/'), strrchr(folder, '/')) != 0) continue;
        complain("%s and %s have the same name; run them apart, or rename one", other, folder);
        return false;
    }
    return true;
}

json_t *home_scenarios(char *const *names, int count) {
    if (!count) return scenarios_in("scenarios");
    json_t *folders = home_folder() ? json_array() : NULL;
    for (int i = 0; folders && i < count; i++) {
        char *folder = find_scenario(names[i]);
        if (folder && name_is_free(folders, folder)) {
            json_array_append_new(folders, json_string_nocheck(folder));
        } else {
            json_decref(folders);
            folders = NULL;
        }
        free(folder);
    }
    return folders;
}

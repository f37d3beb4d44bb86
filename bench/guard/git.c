#include "guard/git.h"

#include "measure/progress.h"
#include "system/files.h"
#include "system/text.h"

#include <stdlib.h>
#include <string.h>

enum { LOG_TAIL = 2000, MOST_WORDS = 16 };

bool run_step(process_def def, const char *work, const char *what) {
    char *path = text_format("%s/log", work);
    def.errors = path;
    bool done = process_succeeded(process_run(&def));
    size_t size = 0;
    char *log = done ? NULL : file_read(path, &size), *fault = done ? NULL : temporary_fault(work);
    progress_clear();
    if (fault)
        complain("%s", fault);
    else if (!done && !process_interrupted())
        complain("cannot %s:\n%s", what, log ? log + (size > LOG_TAIL ? size - LOG_TAIL : 0) : "");
    free(fault);
    free(log);
    free(path);
    return done;
}

static char *ask(const char *question, const char *folder) {
    char *answer = process_output((const char *[]){"git", "rev-parse", question, NULL}, folder);
    if (answer && *answer) return answer;
    free(answer);
    return NULL;
}

static bool discover(repository *found, const char *folder) {
    *found = (repository){ask("--show-toplevel", folder), ask("--absolute-git-dir", folder)};
    if (found->top && found->git_dir) return true;
    repository_free(found);
    return false;
}

void repository_free(repository *found) {
    free(found->top);
    free(found->git_dir);
    found->top = found->git_dir = NULL;
}

/* A hook is told of its repository by variables that hold only in its own folder: elsewhere git
 * would take that other folder for the top. So they are read once, and removed. */
static const repository *standing_in(void) {
    static const char *const variables[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                            "GIT_COMMON_DIR", "GIT_PREFIX"};
    static repository here;
    static bool asked;
    if (asked) return &here;
    asked = true;
    repository told;
    bool rooted = getenv("GIT_WORK_TREE") != NULL;
    discover(&told, NULL);
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) unsetenv(variables[i]);
    if ((rooted && told.top) || !discover(&here, NULL))
        here = told;
    else
        repository_free(&told);
    return &here;
}

static bool is_submodule_of(const char *top, const char *outermost) {
    char *outer = ask("--show-superproject-working-tree", top);
    bool is = outer && (strcmp(outer, outermost) == 0 || is_submodule_of(outer, outermost));
    free(outer);
    return is;
}

bool repository_find(repository *found, const char *folder) {
    const repository *here = standing_in();
    bool any = discover(found, folder);
    if (here->top && path_within(folder, here->top) &&
        (!any || path_within(here->top, found->top) || is_submodule_of(found->top, here->top))) {
        repository_free(found);
        *found = (repository){allocated(strdup(here->top)), allocated(strdup(here->git_dir))};
    }
    if (found->top || process_interrupted()) return found->top;
    if (process_available("git"))
        complain("--against needs a git repository, and %s is in none", folder);
    else
        complain("--against needs git, which is not installed");
    return false;
}

bool repository_submodule(repository *found, const repository *outer, const char *path) {
    char *folder = text_format("%s/%s", outer->top ? outer->top : outer->git_dir, path);
    bool present = discover(found, folder) && strcmp(found->top, folder) == 0;
    free(folder);
    if (present) return true;
    repository_free(found);
    found->git_dir = text_format("%s/modules/%s", outer->git_dir, path);
    if (!folder_exists(found->git_dir)) repository_free(found);
    return found->git_dir;
}

char *git_resolve(const repository *in, const char *reference) {
    char *wanted = text_format("%s^{commit}", reference);
    char *commit =
        process_output((const char *[]){"git", "--git-dir", in->git_dir, "--work-tree=.",
                                        "rev-parse", "--verify", "--end-of-options", wanted, NULL},
                       NULL);
    free(wanted);
    return commit;
}

static bool write_items(const char *path, const json_t *items) {
    FILE *file = fopen(path, "wbe");
    if (!file) return false;
    for (size_t i = 0; i < json_array_size(items); i++)
        fprintf(file, "%s%c", json_string_value(json_array_get(items, i)), 0);
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

static json_t *read_items(const char *path) {
    size_t size = 0;
    char *bytes = file_read(path, &size);
    json_t *items = json_array();
    for (size_t at = 0; at < size; at += strlen(bytes + at) + 1)
        json_array_append_new(items, json_string_nocheck(bytes + at));
    free(bytes);
    return items;
}

json_t *git_run(const repository *in, const char *work, git_call call) {
    const char *top = in->top ? in->top : work;
    const char *arguments[MOST_WORDS] = {
        "git", "--git-dir", in->git_dir, "--work-tree", top, "-c", "core.splitIndex=false"};
    for (size_t at = 7; *call.words && at + 1 < MOST_WORDS; at++) arguments[at] = *call.words++;
    char *index = text_format("GIT_INDEX_FILE=%s/index", work);
    char *input = text_format("%s/input", work), *output = text_format("%s/output", work);
    process_def def = {.arguments = arguments,
                       .folder = top,
                       .environment = (const char *[]){call.own_index ? NULL : index, NULL},
                       .input = input,
                       .output = output};
    if (!write_items(input, call.input)) def.input = ""; /* so that the step fails, and says why */
    json_t *items =
        run_step(def, work, "take the commit's files out of git") ? read_items(output) : NULL;
    free(output);
    free(input);
    free(index);
    return items;
}

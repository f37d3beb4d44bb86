/* Makes one graph of tests/graphs/expressions.txt, whose tick stores each row in a property. */
#define _POSIX_C_SOURCE 200809L
#include "transcript.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Enough entities for a whole vector and a remainder. */
enum { MAX_ROWS = 512, ENTITIES = 11 };

static struct row { char expression[200], type[16], value[100]; } rows[MAX_ROWS];
static int row_count;

static int read_rows(void **state) {
    (void)state;
    FILE *file = fopen("tests/graphs/expressions.txt", "r");
    char line[200];
    while (file && row_count < MAX_ROWS && fgets(line, sizeof line, file)) {
        if (line[0] == '#' || line[0] == '\n') continue;
        struct row *row = &rows[row_count++];
        char *arrow = strstr(line, " => ");
        if (!arrow || sscanf(arrow, " => %15s %99s", row->type, row->value) != 2) return 1;
        memcpy(row->expression, line, (size_t)(arrow - line));
    }
    return !file || fclose(file) || !row_count;
}

/* Writes the expression with a new property in place of each number. */
static void write_lifted(FILE *nodes, FILE *properties, const char *text, int *serial) {
    for (const char *at = text; *at;) {
        bool number = isdigit(*at) || (*at == '.' && isdigit(at[1]));
        if (!number || (at > text && isalnum(at[-1]))) {
            fputc(*at++, nodes);
            continue;
        }
        char *end;
        double value = strtod(at, &end);
        bool whole =
            strspn(at, at[1] == 'x' ? "0123456789xabcdef" : "0123456789") == (size_t)(end - at) &&
            value <= INT32_MAX;
        fprintf(properties, "\"k%d\": {\"type\": \"%s\", \"default\": %.17g},\n", *serial,
                whole ? "int" : "number", value);
        fprintf(nodes, "self.k%d", (*serial)++);
        at = end;
    }
}

static char *graph_text(bool lifted) {
    char *text, *node_text;
    size_t size, node_size;
    FILE *out = open_memstream(&text, &size), *nodes = open_memstream(&node_text, &node_size);
    fputs("{\"flow\": 1, \"properties\": {\n", out);
    for (int i = 0, serial = 0; i < row_count; i++) {
        fprintf(out, "\"r%d\": {\"type\": \"%s\"},\n", i, rows[i].type);
        fprintf(nodes, "\"n%d\": {\"type\": \"set\", \"property\": \"r%d\", ", i, i);
        if (i + 1 < row_count) fprintf(nodes, "\"out\": \"n%d\", ", i + 1);
        fputs("\"value\": {\"expr\": \"", nodes);
        if (lifted)
            write_lifted(nodes, out, rows[i].expression, &serial);
        else
            fputs(rows[i].expression, nodes);
        fputs("\"}},\n", nodes);
    }
    fclose(nodes);
    fprintf(out, "}, \"nodes\": {%s\"tick\": {\"type\": \"tick\", \"out\": \"n0\"}}}", node_text);
    fclose(out);
    free(node_text);
    return text;
}

static bool row_holds(transcript *t, flow_entity entity, int index) {
    char name[16], *text;
    size_t size;
    snprintf(name, sizeof name, "r%d", index);
    flow_property property = flow_find_property(t->scene, name);
    flow_value value[FLOW_MAX_VALUE_WORDS];
    assert_int_equal(flow_get(t->scene, entity, property, value), FLOW_OK);
    t->out = open_memstream(&text, &size);
    transcript_write_value(t, flow_describe_property(t->scene, property)->type, value);
    fclose(t->out);
    bool holds = !strcmp(text, rows[index].value);
    if (!holds)
        print_error("%s gave %s, not %s\n", rows[index].expression, text, rows[index].value);
    free(text);
    return holds;
}

static void show_fault(void *user, const flow_diagnostic *diagnostic) {
    (void)user;
    print_error("%s\n", diagnostic->text);
}

static void check_rows(bool lifted, flow_graph_options options) {
    char *text = graph_text(lifted);
    flow_behaviour behaviour = {0};
    flow_error error;
    options.report = show_fault;
    if (flow_graph_compile(text, strlen(text), NULL, &options, &behaviour.graph, &error))
        fail_msg("%s", error.message);
    transcript t = {.scene = flow_scene_new(NULL)};
    flow_prefab_def def = {.name = "thing", .behaviours = &behaviour, .behaviour_count = 1};
    flow_prefab prefab;
    assert_int_equal(flow_define_prefab(t.scene, &def, &prefab), FLOW_OK);
    for (int i = 1; i <= ENTITIES; i++)
        assert_int_equal(flow_spawn(t.scene, prefab, NULL, 0, &t.entities[i]), FLOW_OK);
    assert_int_equal(flow_update(t.scene, 0.5), FLOW_OK);
    int wrong = 0;
    for (int i = 0; i < row_count; i++)
        wrong += !row_holds(&t, t.entities[1], i) || !row_holds(&t, t.entities[ENTITIES], i);
    flow_scene_free(t.scene);
    flow_graph_free(behaviour.graph);
    free(text);
    assert_int_equal(wrong, 0);
}

static void with_constants(void **state) { check_rows(false, *(flow_graph_options *)*state); }
static void with_properties(void **state) { check_rows(true, *(flow_graph_options *)*state); }

int main(void) {
    flow_graph_options stepped = {.executor = FLOW_STEPPED}, batched = {.executor = FLOW_BATCHED},
                       machine = {0}, portable = {.portable = true},
                       native = {.executor = FLOW_NATIVE};
    const struct CMUnitTest tests[] = {
        {"constants, stepped", with_constants, .initial_state = &stepped},
        {"constants, batched", with_constants, .initial_state = &batched},
        {"constants, native", with_constants, .initial_state = &native},
        {"properties, stepped", with_properties, .initial_state = &stepped},
        {"properties, machine code", with_properties, .initial_state = &machine},
        {"properties, batched", with_properties, .initial_state = &batched},
        {"properties, batched without AVX2", with_properties, .initial_state = &portable},
        {"properties, native", with_properties, .initial_state = &native},
    };
    return cmocka_run_group_tests(tests, read_rows, NULL);
}

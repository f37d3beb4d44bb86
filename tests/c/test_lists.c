/* Lists and text in a running game. tests/graphs has what each of their nodes does. */
#define _POSIX_C_SOURCE 200809L
#include "base/hash.h"
#include "scene/lists/lifetimes.h"
#include "scene/live/save.h"
#include "stage.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#define TEXT(entity, property, expected)                                                           \
    assert_string_equal(flow_read_text(stage, stage_get(entity, property), NULL), expected)

static const flow_executor executors[] = {FLOW_DEFAULT_EXECUTOR, FLOW_BATCHED, FLOW_STEPPED};
enum { EXECUTORS = sizeof executors / sizeof *executors };

static flow_value list_of(flow_type type, const flow_value *items, size_t count) {
    flow_value list;
    OK(flow_make_list(stage, type, items, count, &list));
    return list;
}
#define INTS(...)                                                                                  \
    list_of(FLOW_INT_LIST, LIST(flow_value, __VA_ARGS__), COUNT(flow_value, __VA_ARGS__))

static void give(flow_entity entity, const char *property, flow_value made) {
    stage_set(entity, property, made);
    flow_release_value(stage, made);
}

static void expect_items(flow_entity entity, const char *property, const flow_value *items,
                         size_t count) {
    size_t found;
    const flow_value *list =
        flow_read_list(stage, FLOW_INT_LIST, stage_get(entity, property), &found);
    assert_int_equal(found, count);
    if (count) assert_memory_equal(list, items, count * sizeof *items);
}

static void play_file(const char *path, flow_executor executor) {
    flow_graph *graph;
    flow_error error;
    if (flow_graph_load(path, &(flow_graph_options){.executor = executor}, &graph, &error))
        fail_msg("%s", error.message);
    stage_prefab("thing", (flow_behaviour){.graph = graph});
    flow_graph_free(graph);
}

/* ---- Values ---------------------------------------------------------------------------------- */

static void a_label_is_made_of_a_table_and_a_path(void **state) {
    (void)state;
    flow_prefab sign = stage_prefab(
        "sign",
        GRAPH("sign",
              "'enums': {'kind': ['grunt', 'runner']},"
              "'tables': {'waves': {'columns': [{'name': 'kind', 'type': 'kind'},"
              "  {'name': 'count', 'type': 'int'}], 'rows': [['grunt', 3], ['runner', 5]]}},"
              "'properties': {'path': {'type': 'list', 'of': 'vec3'},"
              "  'label': {'type': 'text'}},"
              "'nodes': {'born': {'type': 'on', 'event': 'spawned', 'out': 'show'},"
              "  'show': {'type': 'set', 'property': 'label', 'value': {'expr':"
              "    'format(`{} x {} from {}`, waves[2].count, waves[2].kind,"
              " self.path[#self.path].x)'}}}"));
    flow_value points[6] = {[3] = NUMBER(2.5)};
    flow_override path = {flow_find_property(stage, "path"), {list_of(FLOW_VEC3_LIST, points, 2)}};
    flow_entity entity;
    OK(flow_spawn(stage, sign, &path, 1, &entity));
    TEXT(entity, "label", "5 x runner from 2.5");
    REFUSED(flow_spawn(stage, sign, NULL, 0, &entity), FLOW_ERROR_ARGUMENT, "node \"show\"");
}

static void each_type_of_item_is_edited_sent_and_saved(void **state) {
    (void)state;
    static const struct {
        const char *type, *low, *high, *story;
    } cases[] = {
        {"bool", "false", "true", "[false, true] 2"},
        {"int", "-1", "7", "[-1, 7] 2"},
        {"number", "0.5", "1 / 0", "[0.5, inf] 2"},
        {"vec3", "vec3(1, 2, 3)", "vec3(1, 2, 4)", "[(1, 2, 3), (1, 2, 4)] 2"},
        {"quat", "quat(0, 0, 0, 1)", "quat(0, 1, 0, 0)", "[(0, 0, 0, 1), (0, 1, 0, 0)] 2"},
        {"entity", "self", "nil", "[bag#1, nil] 2"},
        {"name", "`a`", "`b`", "[a, b] 2"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[2048];
        snprintf(
            text, sizeof text,
            "'variables': {'v': {'type': 'list', 'of': '%s'}},"
            "'events': {'look': [{'name': 'items', 'type': 'list', 'of': '%s'}]},"
            "'nodes': {'born': {'type': 'on', 'event': 'spawned',"
            "    'out': ['add', 'put', 'change', 'more', 'mix', 'order', 'drop', 'post', 'clear']},"
            "  'add': {'type': 'append', 'variable': 'v', 'value': {'expr': '%s'}},"
            "  'put': {'type': 'insert', 'variable': 'v', 'index': 1, 'value': {'expr': 'v[1]'}},"
            "  'change': {'type': 'set_item', 'variable': 'v', 'index': 2, 'value': {'expr': "
            "'%s'}},"
            "  'more': {'type': 'append', 'variable': 'v', 'value': {'expr': 'v[2]'}},"
            "  'mix': {'type': 'shuffle', 'variable': 'v'},"
            "  'order': {'type': 'sort', 'variable': 'v'},"
            "  'drop': {'type': 'remove', 'variable': 'v', 'value': {'expr': 'v[1]'}},"
            "  'post': {'type': 'post', 'event': 'look', 'args': {'items': {'expr': 'v'}}},"
            "  'clear': {'type': 'clear', 'variable': 'v'},"
            "  'look': {'type': 'on', 'event': 'look', 'out': 'say'},"
            "  'say': {'type': 'log', 'message': {'expr':"
            "    'look.items .. ` ` .. index_of(look.items, %s) + #v'}}}",
            cases[i].type, cases[i].type, cases[i].high, cases[i].low, cases[i].high);
        flow_behaviour bag = GRAPH("bag", text);
        stage_renew((flow_scene_def){0});
        stage_prefab("bag", bag);
        stage_spawn("bag");
        stage_bytes save = stage_save();
        stage_renew((flow_scene_def){0});
        stage_prefab("bag", bag);
        OK(flow_restore(stage, save.bytes, save.size, stage_tell_dropped, NULL));
        free(save.bytes);
        stage_run(1, 1);
        STORY(cases[i].story);
    }
}

/* mk/test.mk builds the locale. */
static void text_is_alike_with_a_decimal_comma(void **state) {
    (void)state;
    setenv("LOCPATH", TEST_BUILD "/tests/locales", 1);
    assert_non_null(setlocale(LC_ALL, "tr_TR.ISO-8859-9"));
    stage_prefab("sign", GRAPH("sign", "'properties': {'x': {'type': 'number', 'default': 1234.5}},"
                                       "'nodes': {'born': {'type': 'on', 'event': 'spawned',"
                                       "  'out': 'say'}, 'say': {'type': 'log', 'message': {'expr':"
                                       "  'self.x .. format(` {:08.2} {}`, self.x, [1e-7])'}}}"));
    stage_spawn("sign");
    setlocale(LC_ALL, "C");
    STORY("1234.5 01234.50 [1e-07]");
}

/* ---- Ticks ----------------------------------------------------------------------------------- */

/* Stretches of rows share a path, have one each, or have none. */
static uint64_t walk(flow_executor executor) {
    enum { WALKERS = 203, LOST = 130 };
    stage_renew((flow_scene_def){0});
    play_file("tests/scene/walker.flow", executor);
    flow_value points[] = {NUMBER(1), NUMBER(0), NUMBER(0), NUMBER(1), NUMBER(2), NUMBER(0)};
    flow_value shared = list_of(FLOW_VEC3_LIST, points, 2);
    flow_entity walkers[WALKERS];
    for (int i = 0; i < WALKERS; i++) {
        walkers[i] = stage_spawn("thing");
        points[0].number = i / 64.0;
        if (i < 50) stage_set(walkers[i], "path", shared);
        if (i >= 70 && i % 7) give(walkers[i], "path", list_of(FLOW_VEC3_LIST, points, 1 + i % 2));
        stage_set(walkers[i], "kind", INT(1 + i % 2));
    }
    stage_run(8, 0.25);
    assert_true(stage_get(walkers[0], "position").number == 1);
    assert_int_equal(stage_get(walkers[0], "step").integer, 2);
    assert_int_equal(stage_get(walkers[1], "step").integer, 3);
    assert_int_equal(stage_get(walkers[60], "step").integer, 1);
    stage_set(walkers[LOST], "step", INT(0));
    REFUSED(flow_update(stage, 0.25), FLOW_ERROR_ARGUMENT, "(thing#131): index 0 is outside");
    assert_true(stage_get(walkers[LOST], "age").number == 2.25);
    assert_true(stage_get(walkers[LOST + 1], "age").number == 2.25);
    return flow_checksum(stage);
}

static void a_crowd_reads_its_paths_alike_in_each_executor(void **state) {
    (void)state;
    uint64_t stepped = walk(FLOW_STEPPED);
    assert_int_equal(walk(FLOW_BATCHED), stepped);
    assert_int_equal(walk(FLOW_DEFAULT_EXECUTOR), stepped);
}

/* ---- Memory ---------------------------------------------------------------------------------- */

static void churn(flow_entity hoards[4], int updates) {
    for (int i = 0; i < updates; i++) {
        OK(flow_destroy(stage, hoards[i % 4]));
        hoards[i % 4] = stage_spawn("thing");
        give(hoards[i % 4], "coins", INTS(INT(i % 10), INT(2), INT(3)));
        stage_run(1, 0.25);
    }
}

static void a_steady_game_allocates_nothing(void **state) {
    (void)state;
    for (size_t i = 0; i < EXECUTORS; i++) {
        stage_renew((flow_scene_def){0});
        play_file("tests/scene/hoard.flow", executors[i]);
        size_t literals = flow_heap_size(stage);
        flow_entity hoards[4];
        for (size_t k = 0; k < 4; k++) hoards[k] = stage_spawn("thing");
        churn(hoards, 1000);
        size_t allocations = stage_heap.allocations;
        churn(hoards, 1000);
        assert_int_equal(stage_heap.allocations, allocations);
        assert_null(flow_counts_fault(stage));
        for (size_t k = 0; k < 4; k++) OK(flow_destroy(stage, hoards[k]));
        stage_run(4, 0.25);
        assert_int_equal(flow_heap_size(stage), literals);
    }
}

#define BAG(of, nodes)                                                                             \
    GRAPH("bag", "'properties': {'xs': {'type': 'list', 'of': '" of "'}},"                         \
                 "'events': {'go': [{'name': 'n', 'type': 'int'}]},"                               \
                 "'nodes': {'go': {'type': 'on', 'event': 'go', 'out': 'act'}, " nodes "}")

static flow_status go(flow_entity entity, int32_t n) {
    return flow_send(stage, entity, flow_find_event(stage, "go"), &INT(n));
}

static void a_dropped_value_is_freed_and_its_handle_refused(void **state) {
    (void)state;
    stage_prefab("bag", BAG("int", "'act': {'type': 'clear', 'property': 'xs'}"));
    flow_entity bag = stage_spawn("bag");
    flow_property xs = flow_find_property(stage, "xs");
    give(bag, "xs", INTS(INT(1), INT(2)));
    flow_value kept = stage_get(bag, "xs");
    flow_retain_value(stage, kept);
    OK(go(bag, 0));
    assert_int_equal(flow_read_list(stage, FLOW_INT_LIST, kept, NULL)[1].integer, 2);
    flow_release_value(stage, kept);
    OK(go(bag, 0));
    assert_int_equal(flow_heap_size(stage), 0);
    give(bag, "xs", INTS(INT(3), INT(4)));
    REFUSED(flow_set(stage, bag, xs, &kept), FLOW_ERROR_ARGUMENT, "has been freed");
    OK(flow_make_text(stage, "no list", 7, &kept));
    REFUSED(flow_set(stage, bag, xs, &kept), FLOW_ERROR_ARGUMENT, "needs a list of int");
}

static void small_lists_come_from_slabs_and_a_burst_is_given_back(void **state) {
    (void)state;
    enum { BURST = 50000 /* lists */, EACH = 256 /* bytes */ };
    static const flow_value items[EACH / sizeof(flow_value)];
    stage_prefab("bag", BAG("int", "'act': {'type': 'repeat', 'count': {'from': 'go.n'},"
                                   "  'body': 'copy'},"
                                   "'copy': {'type': 'sort', 'property': 'xs'}"));
    flow_entity bag = stage_spawn("bag");
    give(bag, "xs", list_of(FLOW_INT_LIST, items, sizeof items / sizeof *items));
    size_t allocations = stage_heap.allocations;
    OK(go(bag, 1000));
    assert_in_range(stage_heap.allocations - allocations, 1, 100);
    OK(go(bag, BURST));
    size_t most = stage_heap.bytes;
    stage_run(600, 1);
    assert_in_range(stage_heap.bytes, 0, most - BURST * EACH + (4 << 20) + EACH);
    OK(go(bag, 20000));
    expect_items(bag, "xs", items, sizeof items / sizeof *items);
}

static void equal_lists_from_the_host_are_one_until_an_edit(void **state) {
    (void)state;
    stage_prefab("bag", BAG("int", "'act': {'type': 'set_item', 'property': 'xs', 'index': 1,"
                                   "  'value': {'from': 'go.n'}}"));
    flow_entity first = stage_spawn("bag"), second = stage_spawn("bag");
    give(first, "xs", INTS(INT(1), INT(2)));
    size_t one = flow_heap_size(stage);
    give(second, "xs", INTS(INT(1), INT(2)));
    assert_int_equal(flow_heap_size(stage), one);
    OK(go(first, 7));
    OK(go(second, 8));
    give(second, "xs", INTS(INT(1), INT(2)));
    assert_int_equal(flow_read_list(stage, FLOW_INT_LIST, stage_get(first, "xs"), NULL)->bits, 7);
    assert_int_equal(flow_read_list(stage, FLOW_INT_LIST, stage_get(second, "xs"), NULL)->bits, 1);
}

static void limits_fail_the_node_and_lose_nothing(void **state) {
    (void)state;
    flow_behaviour filler =
        BAG("int", "'act': {'type': 'repeat', 'count': {'from': 'go.n'}, 'body': 'add'},"
                   "'add': {'type': 'append', 'property': 'xs', 'value': 1}");
    stage_renew((flow_scene_def){.budget = 1 << 20});
    assert_int_equal(flow_heap_limit(stage), 64 << 20);
    stage_prefab("bag", filler);
    flow_entity full = stage_spawn("bag");
    REFUSED(go(full, FLOW_MAX_LENGTH + 1), FLOW_ERROR_LIMIT, "at most 1000000 items");
    size_t count;
    const flow_value *items = flow_read_list(stage, FLOW_INT_LIST, stage_get(full, "xs"), &count);
    assert_int_equal(count, FLOW_MAX_LENGTH);
    for (int i = 0; i < 6; i++)
        give(stage_spawn("bag"), "xs", list_of(FLOW_INT_LIST, items, --count));
    flow_entity last = stage_spawn("bag");
    REFUSED(go(last, FLOW_MAX_LENGTH), FLOW_ERROR_LIMIT, "at most 64 MiB");
    OK(flow_destroy(stage, full));
    stage_run(1, 1);
    OK(go(last, 1));
}

static void the_budget_counts_work_on_a_long_list(void **state) {
    (void)state;
    static const char *const nodes[] = {"'sort', 'property': 'xs'",
                                        "'shuffle', 'property': 'xs'",
                                        "'insert', 'property': 'xs', 'index': 1, 'value': 1",
                                        "'remove', 'property': 'xs', 'value': 1",
                                        "'for_each', 'list': {'expr': 'self.xs'}",
                                        "'log', 'message': {'expr': '`` .. self.xs'}"};
    static const flow_value zeros[40000];
    for (size_t i = 0; i < sizeof nodes / sizeof *nodes; i++) {
        char text[512];
        snprintf(
            text, sizeof text,
            "'properties': {'xs': {'type': 'list', 'of': 'int'}},"
            "'events': {'go': [{'name': 'n', 'type': 'int'}]},"
            "'nodes': {'go': {'type': 'on', 'event': 'go', 'out': 'act'}, 'act': {'type': %s}}",
            nodes[i]);
        stage_renew((flow_scene_def){.budget = 1000});
        stage_prefab("bag", GRAPH("bag", text));
        flow_entity bag = stage_spawn("bag");
        give(bag, "xs", list_of(FLOW_INT_LIST, zeros, sizeof zeros / sizeof *zeros));
        REFUSED(go(bag, 0), FLOW_ERROR_BUDGET, "node \"act\"");
    }
}

/* ---- Short cuts ------------------------------------------------------------------------------ */

static void renew_for(flow_executor executor) {
    stage_renew((flow_scene_def){0});
    stage_executor = executor;
}

static int close_and_forget_executor(void **state) {
    stage_executor = FLOW_DEFAULT_EXECUTOR;
    return stage_close(state);
}
#define EXECUTOR_TEST(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, stage_open, close_and_forget_executor)

/* Lengths wander between 0 and 12, and the list is now and then shared. */
static void edits_and_searches_agree_with_an_array(void **state) {
    (void)state;
    for (size_t i = 0; i < EXECUTORS; i++) {
        renew_for(executors[i]);
        stage_prefab(
            "bag",
            GRAPH("bag",
                  "'properties': {'xs': {'type': 'list', 'of': 'int'},"
                  "  'kept': {'type': 'list', 'of': 'int'}, 'n': {'type': 'int'}},"
                  "'events': {'put': [{'name': 'n', 'type': 'int'}],"
                  "  'take': [{'name': 'n', 'type': 'int'}],"
                  "  'keep': [{'name': 'n', 'type': 'int'}]},"
                  "'nodes': {'put': {'type': 'on', 'event': 'put', 'out': ['seek', 'add']},"
                  "  'seek': {'type': 'set', 'property': 'n',"
                  "    'value': {'expr': 'index_of(self.xs, put.n)'}},"
                  "  'add': {'type': 'append', 'property': 'xs', 'value': {'from': 'put.n'}},"
                  "  'take': {'type': 'on', 'event': 'take', 'out': ['cut', 'note']},"
                  "  'cut': {'type': 'remove', 'property': 'xs', 'index': {'from': 'take.n'}},"
                  "  'note': {'type': 'set', 'property': 'n', 'value': {'from': 'cut.item'}},"
                  "  'keep': {'type': 'on', 'event': 'keep', 'out': 'copy'},"
                  "  'copy': {'type': 'set', 'property': 'kept',"
                  "    'value': {'expr': 'self.xs'}}}"));
        flow_entity bag = stage_spawn("bag");
        flow_value xs[12] = {{0}}, kept[12] = {{0}};
        size_t count = 0, kept_count = 0;
        for (uint64_t turn = 0; turn < 3000; turn++) {
            uint64_t drawn = flow_mix(turn);
            if (drawn % 11 == 0) {
                stage_send(bag, "keep", 0);
                memcpy(kept, xs, sizeof xs);
                kept_count = count;
            } else if (count < 12 && (!count || drawn >> 8 & 1)) {
                size_t first = 0;
                xs[count] = INT((int32_t)(drawn >> 16 & 7) - 3);
                while (xs[first].bits != xs[count].bits) first++;
                stage_send(bag, "put", xs[count].integer);
                assert_int_equal(stage_get(bag, "n").integer, first < count ? first + 1 : 0);
                count++;
            } else {
                size_t place = (drawn >> 16) % count--;
                stage_send(bag, "take", (int32_t)place + 1);
                assert_int_equal(stage_get(bag, "n").integer, xs[place].integer);
                memmove(xs + place, xs + place + 1, (count - place) * sizeof *xs);
            }
            expect_items(bag, "xs", xs, count);
            expect_items(bag, "kept", kept, kept_count);
            assert_null(flow_counts_fault(stage));
        }
    }
}

/* Row r has the id 7r - 70, so that one is 0. */
static flow_behaviour keyed_table(int rows, bool paired) {
    char text[4096];
    size_t size = (size_t)sprintf(
        text,
        "'properties': {'row': {'type': 'int'}}, 'events': {'go': [{'name': 'n', 'type': 'int'}]},"
        "'nodes': {'go': {'type': 'on', 'event': 'go', 'out': 'act'}, 'act': {'type': 'set',"
        "  'property': 'row', 'value': {'expr': 'row_of(items, go.n%s)'}}},"
        "'tables': {'items': {'key': ['id'%s], 'columns': [{'name': 'id', 'type': 'int'},"
        "  {'name': 'odd', 'type': 'bool'}], 'rows': [",
        paired ? ", go.n % 2 == 1" : "", paired ? ", 'odd'" : "");
    for (int row = 1; row <= rows; row++)
        size += (size_t)sprintf(text + size, "[%d,%s]%s", 7 * row - 70, row % 2 ? "true" : "false",
                                row < rows ? "," : "]}}");
    return GRAPH("keyed", text);
}

static void every_key_of_a_table_is_found_and_no_other(void **state) {
    (void)state;
    static const int sizes[] = {10, 64, 65, 250};
    for (size_t i = 0; i < 4 * sizeof sizes / sizeof *sizes; i++) {
        int rows = sizes[i / 4];
        renew_for(i & 1 ? FLOW_STEPPED : FLOW_DEFAULT_EXECUTOR);
        stage_prefab("keyed", keyed_table(rows, i & 2));
        flow_entity keyed = stage_spawn("keyed");
        for (int id = -80; id < 7 * rows; id++) {
            int row = (id + 70) / 7;
            OK(go(keyed, id));
            assert_int_equal(stage_get(keyed, "row").integer,
                             id % 7 == 0 && row >= 1 && row <= rows ? row : 0);
        }
    }
}

static void text_is_printed_as_the_c_library_does(void **state) {
    (void)state;
    stage_prefab("sign",
                 GRAPH("sign", "'properties': {'x': {'type': 'number'},"
                               "  'word': {'type': 'name'}, 'label': {'type': 'text'}},"
                               "'events': {'go': [{'name': 'n', 'type': 'int'}]},"
                               "'nodes': {'go': {'type': 'on', 'event': 'go', 'out': 'act'},"
                               "  'act': {'type': 'set', 'property': 'label', 'value': {'expr':"
                               "    'format(`{}|{}~{3:.0} {3:.2} {3:.6}`, self.word, go.n,"
                               " self.x) .. self.word'}}}"));
    flow_entity sign = stage_spawn("sign");
    for (uint64_t turn = 1; turn < 4000; turn++) {
        uint64_t drawn = flow_mix(turn);
        int32_t n = (int32_t)(drawn >> 32) / (1 << turn % 31);
        double x = (double)(drawn >> (12 + turn % 50)) / (turn % 3 ? 1000 : 8);
        char expected[256];
        const char *word = &"a name that is longer than any short one"[turn % 41];
        snprintf(expected, sizeof expected, "%s|%d~%.0f %.2f %.6f%s", word, (int)n, x, x, x, word);
        stage_set(sign, "x", NUMBER(x));
        stage_set(sign, "word", (flow_value){.name = stage_name(word)});
        OK(go(sign, n));
        TEXT(sign, "label", expected);
    }
}

/* The item with the most lesser ones, among those below n. */
#define RANKING                                                                                    \
    "'lesser': {'type': 'count', 'list': {'expr': 'self.xs'},"                                     \
    "  'where': {'expr': 'lesser.each < top.each'}},"                                              \
    "'top': {'type': 'maximum', 'list': {'expr': 'self.xs'},"                                      \
    "  'where': {'expr': 'top.each < go.n'}, 'value': {'from': 'lesser.value'}},"                  \
    "'act': {'type': 'log', 'message': {'expr':"                                                   \
    "  'format(`{},{},{},{}`, top.value, top.count, top.index, top.item)'}}"

static void tallies_nest_and_no_save_or_reload_keeps_them(void **state) {
    (void)state;
    for (size_t i = 0; i < EXECUTORS; i++) {
        renew_for(executors[i]);
        flow_behaviour ranking = BAG("int", RANKING),
                       plain = BAG("int", "'act': {'type': 'clear', 'property': 'xs'}");
        stage_prefab("bag", ranking);
        flow_entity bag = stage_spawn("bag");
        give(bag, "xs", INTS(INT(3), INT(9), INT(5), INT(1), INT(5)));
        stage_bytes before = stage_save();
        OK(go(bag, 0));
        OK(go(bag, 2));
        OK(go(bag, 9));
        STORY("0,0,0,0 0,1,4,1 2,4,3,5");
        stage_bytes after = stage_save();
        assert_int_equal(after.size, before.size);
        assert_memory_equal(after.bytes, before.bytes, before.size);
        OK(flow_restore(stage, after.bytes, after.size, stage_tell_dropped, NULL));
        OK(flow_reload(stage, ranking.graph, plain.graph, stage_tell_dropped, NULL));
        STORY("");
        free(before.bytes);
        free(after.bytes);
    }
}

/* ---- A running game -------------------------------------------------------------------------- */

#define WAITING(message)                                                                           \
    "'act': {'type': 'delay', 'seconds': 1, 'done': 'say',"                                        \
    "  'args': {'old': {'expr': 'self.xs'}, 'note': {'expr': '`n` .. go.n'}}},"                    \
    "'say': {'type': 'log', 'message': {'expr': '" message "'}}"

static void a_reload_keeps_them_in_cells_and_timers(void **state) {
    (void)state;
    flow_behaviour first = BAG("int", WAITING("act.note")),
                   second = BAG("int", WAITING("act.note .. act.old .. self.xs")),
                   third = GRAPH("bag", "'nodes': {}");
    stage_prefab("bag", first);
    flow_entity bag = stage_spawn("bag");
    give(bag, "xs", INTS(INT(1), INT(2)));
    OK(go(bag, 7));
    give(bag, "xs", INTS(INT(3)));
    OK(flow_reload(stage, first.graph, second.graph, stage_tell_dropped, NULL));
    stage_run(1, 1);
    STORY("n7[1, 2][3]");
    size_t before = flow_heap_size(stage);
    OK(flow_reload(stage, second.graph, third.graph, stage_tell_dropped, NULL));
    STORY("[property \"xs\"]");
    assert_in_range(flow_heap_size(stage), 0, before - 1);
    assert_null(flow_counts_fault(stage));
}

static void tell_lists(flow_scene *scene, const flow_trace *trace, void *user) {
    (void)user;
    const flow_value *value = trace->values;
    for (size_t i = 0; i < trace->pins.count; i++) {
        const flow_pin *pin = &trace->pins.items[i];
        size_t count;
        flow_read_list(scene, pin->type, *value, &count);
        if (pin->type == FLOW_INT_LIST) stage_say("%s.%s:%zu", trace->node, pin->name, count);
        if (pin->type == FLOW_TEXT)
            stage_say("%s.%s:%s", trace->node, pin->name, flow_read_text(scene, *value, NULL));
        value += flow_type_words(pin->type);
    }
}

static void a_trace_shows_them(void **state) {
    (void)state;
    stage_prefab("bag", BAG("int", WAITING("act.old[2] .. `!`")));
    flow_entity bag = stage_spawn("bag");
    give(bag, "xs", INTS(INT(1), INT(2)));
    OK(flow_set_trace(stage, tell_lists, NULL));
    OK(go(bag, 7));
    STORY("act.note:n7 act.old:2");
    stage_run(1, 1);
    STORY("act.note:n7 act.old:2 say.message:2! 2!");
}

static void a_save_with_any_byte_forged_is_refused_or_runs(void **state) {
    (void)state;
    play_file("tests/scene/hoard.flow", FLOW_DEFAULT_EXECUTOR);
    stage_spawn("thing");
    stage_run(3, 0.25);
    stage_bytes save = stage_save();
    size_t sealed = offsetof(flow_save_header, size), refused = 0;
    for (size_t i = 2 * sizeof(flow_save_header); i < 2 * save.size; i++) {
        char *byte = save.bytes + i / 2, was = *byte;
        *byte = (char)(was + (i % 2 ? 1 : -1));
        uint64_t checksum = flow_hash(save.bytes + sealed, save.size - sealed);
        memcpy(save.bytes + offsetof(flow_save_header, checksum), &checksum, sizeof checksum);
        refused += flow_restore(stage, save.bytes, save.size, NULL, NULL) != FLOW_OK;
        *byte = was;
        flow_update(stage, 0.5);
        assert_null(flow_counts_fault(stage));
    }
    assert_in_range(refused, 100, 2 * save.size - 100);
    free(save.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STAGE_TEST(a_label_is_made_of_a_table_and_a_path),
        STAGE_TEST(each_type_of_item_is_edited_sent_and_saved),
        STAGE_TEST(text_is_alike_with_a_decimal_comma),
        STAGE_TEST(a_crowd_reads_its_paths_alike_in_each_executor),
        STAGE_TEST(a_steady_game_allocates_nothing),
        STAGE_TEST(a_dropped_value_is_freed_and_its_handle_refused),
        STAGE_TEST(small_lists_come_from_slabs_and_a_burst_is_given_back),
        STAGE_TEST(equal_lists_from_the_host_are_one_until_an_edit),
        STAGE_TEST(limits_fail_the_node_and_lose_nothing),
        STAGE_TEST(the_budget_counts_work_on_a_long_list),
        EXECUTOR_TEST(edits_and_searches_agree_with_an_array),
        EXECUTOR_TEST(every_key_of_a_table_is_found_and_no_other),
        STAGE_TEST(text_is_printed_as_the_c_library_does),
        EXECUTOR_TEST(tallies_nest_and_no_save_or_reload_keeps_them),
        STAGE_TEST(a_reload_keeps_them_in_cells_and_timers),
        STAGE_TEST(a_trace_shows_them),
        STAGE_TEST(a_save_with_any_byte_forged_is_refused_or_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

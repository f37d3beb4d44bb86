/* A whole game's behaviours, prefabs and properties: those that it has, and those that its graphs
 * name. */
#ifndef FLOW_CLI_GAME_H
#define FLOW_CLI_GAME_H

#include "ir/work.h"

#define GAME_FILE "flow-game.json"

typedef struct name_set {
    FLOW_ARRAY(const char *) all;
    flow_lookup places;
} name_set;

typedef struct name_use {
    const char *file, *subject, *name; /* the subject is as in `node "aim"` */
    uint32_t line;
    enum { OF_BEHAVIOUR, OF_PREFAB, OF_VARIABLE, OF_PROPERTY } kind;
} name_use;

/* Set `work` and zero the rest. */
typedef struct game {
    flow_work *work;
    name_set behaviours, prefabs, properties;
    bool has_unread; /* a graph whose properties are unknown */
    name_set places; /* of the uses, so that a subgraph's count once */
    FLOW_ARRAY(name_use) uses;
} game;

/* Reads a declaration of what the game defines itself, and prints its faults. Returns FLOW_OK,
 * FLOW_ERROR_FILE or FLOW_ERROR_GRAPH. */
flow_status game_declare(game *g, const char *path);

/* Adds the graph as a behaviour, with the names that it uses unless it is faulty. Prints nothing.
 */
void game_add_graph(game *g, const char *path);

typedef struct game_findings {
    uint32_t faults, warnings;
} game_findings;

/* Prints each use of a name that the game lacks. */
game_findings game_report(game *g);

#endif

/* The scene's lists of each behaviour's attachments, each phase's tickers and each code's
 * subscribers. They are doubly linked, in order of prefab and then of place in the prefab. The
 * first item's `previous` is where the list last changed, and the search for a new item's place
 * starts there, so adding or replacing prefabs in order takes constant time for each. */
#ifndef FLOW_SCENE_LINK_LISTS_H
#define FLOW_SCENE_LINK_LISTS_H

#include "scene/core/scene.h"

/* Each puts the item in, or takes it out. The first covers the attachment's tickers too. */
void flow_list_attachment(flow_scene *scene, flow_attachment *attachment, bool in);
void flow_list_subscriber(flow_subscribers *subscribers, flow_handler *handler, bool in);

#endif

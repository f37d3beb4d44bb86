#include "debug/play/checkpoints.h"

#include "debug/counts.h"
#include "debug/log.h"
#include "debug/writers.h"
#include "scene/timing/meter.h"

enum { FIRST_SPACING = 15, MOST_BYTES = 1 << 28, MOST_CHECKPOINTS = 4096 };

static bool collect(void *user, const void *bytes, size_t size) {
    flow_buffer *buffer = user;
    flow_buffer_add(buffer, bytes, size);
    return !buffer->failed;
}

static void free_checkpoint(flow_checkpoint *checkpoint) {
    flow_buffer_free(&checkpoint->save);
    flow_buffer_free(&checkpoint->notes);
}

static void thin_out(flow_player *player) {
    flow_checkpoint *all = player->checkpoints.items;
    size_t bytes = 0;
    for (uint32_t i = 0; i < player->checkpoints.count; i++)
        bytes += (size_t)all[i].save.capacity + all[i].notes.capacity;
    if (bytes < MOST_BYTES && player->checkpoints.count < MOST_CHECKPOINTS) return;
    for (uint32_t i = 1; i < player->checkpoints.count; i++) {
        if (i % 2)
            free_checkpoint(&all[i]);
        else
            all[i / 2] = all[i];
    }
    player->checkpoints.count = (player->checkpoints.count + 1) / 2;
    player->spacing *= 2;
}

void flow_keep_checkpoint(flow_player *player) {
    flow_debugger *d = player->debugger;
    uint32_t count = player->checkpoints.count;
    if (!count) player->spacing = FIRST_SPACING;
    if (count && d->frame < player->checkpoints.items[count - 1].frame + player->spacing) return;
    flow_checkpoint made = {d->frame,
                            player->load,
                            d->edition,
                            {.allocator = d->allocator},
                            {.allocator = d->allocator}};
    uint64_t began = flow_clock_now();
    /* The notes are about as long as the last ones, and would be copied several times as they grew.
     */
    if (count)
        flow_grow(&d->allocator, &made.notes.bytes, &made.notes.capacity,
                  (size_t)player->checkpoints.items[count - 1].notes.size + 1, 1);
    flow_save_writers(d, &made.notes);
    flow_save_counts(d, &made.notes);
    if (flow_save(d->scene, collect, &made.save) != FLOW_OK || made.notes.failed ||
        !flow_push(&d->allocator, &player->checkpoints, made))
        free_checkpoint(&made);
    player->checkpoint_seconds = (double)(flow_clock_now() - began) / 1e9;
    thin_out(player);
}

void flow_drop_checkpoints(flow_player *player, uint64_t frame) {
    while (player->checkpoints.count &&
           player->checkpoints.items[player->checkpoints.count - 1].frame > frame)
        free_checkpoint(&player->checkpoints.items[--player->checkpoints.count]);
}

flow_status flow_restore_checkpoint(flow_player *player, uint64_t frame, flow_error *error) {
    flow_debugger *d = player->debugger;
    if (!player->checkpoints.count) return flow_error_memory(error);
    uint32_t place = player->checkpoints.count - 1;
    while (player->checkpoints.items[place].frame > frame) place--;
    const flow_checkpoint *found = &player->checkpoints.items[place];
    if (flow_restore(d->scene, found->save.bytes, found->save.size, NULL, NULL) != FLOW_OK) {
        *error = *flow_scene_error(d->scene);
        return error->status;
    }
    /* The graphs that run from here are not those that made the next checkpoint. */
    if (place + 1 < player->checkpoints.count && found[1].load != player->load)
        flow_drop_checkpoints(player, found->frame);
    d->frame = found->frame;
    flow_follow_scene(d);
    flow_reset_counts(d);
    const char *counts = flow_restore_writers(d, found->notes.bytes);
    if (found->edition == d->edition) flow_restore_counts(d, counts);
    return FLOW_OK;
}

flow_status flow_carry_state(flow_debugger *d, flow_scene *from, flow_scene *to,
                             flow_error *error) {
    flow_buffer save = {.allocator = d->allocator};
    flow_scene *failed =
        flow_save(from, collect, &save) != FLOW_OK                                      ? from
        : flow_restore(to, save.bytes, save.size, flow_debug_log_dropped, d) != FLOW_OK ? to
                                                                                        : NULL;
    flow_buffer_free(&save);
    if (failed) *error = *flow_scene_error(failed);
    return failed ? error->status : FLOW_OK;
}

void flow_checkpoints_free(flow_player *player) {
    for (uint32_t i = 0; i < player->checkpoints.count; i++)
        free_checkpoint(&player->checkpoints.items[i]);
    flow_array_free(&player->debugger->allocator, &player->checkpoints);
}

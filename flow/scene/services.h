/* What graphs ask of the scene. */
#ifndef FLOW_SCENE_SERVICES_H
#define FLOW_SCENE_SERVICES_H

#include "abi/context.h"

extern const flow_services flow_scene_services;

#endif

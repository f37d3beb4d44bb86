#include "blob/superinstructions.h"

#include "blob/instructions.h"

#define FIRST(code) FIRST_##code,
#define SECOND(unused, code) SECOND_##code,
enum { NO_FIRST, FLOW_FIRST_STEPS(FIRST) };
enum { NO_SECOND, FLOW_SECOND_STEPS(SECOND, ) SECOND_RETURN };

#define FIRST_PLACE(code) [FLOW_OP_##code] = FLOW_FIRST_PAIR + (FIRST_##code - 1) * SECOND_RETURN,
#define SECOND_PLACE(unused, code) [FLOW_OP_##code] = SECOND_##code,
const uint16_t flow_first_steps[256] = {FLOW_FIRST_STEPS(FIRST_PLACE)};
const uint8_t flow_second_steps[256] = {SECOND_PLACE(, RETURN) FLOW_SECOND_STEPS(SECOND_PLACE, )};

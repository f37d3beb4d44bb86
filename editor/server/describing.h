/* The requests that flow/describe.h answers, and what the rest of the folder adds to them. */
#ifndef FLOWEDIT_DESCRIBING_H
#define FLOWEDIT_DESCRIBING_H

#include "server.h"

reply get_catalog(const request *r);
reply check_draft(const request *r);
reply offer_nodes(const request *r);
reply complete_name(const request *r);
reply plan_rename(const request *r);

#endif

/* Each function that takes a handle, but for the frees, called with sound other arguments. */
#ifndef CALLS_H
#define CALLS_H

#include "side.h"

void every_context_call_returns(nigh_status expected, nigh_context *context);
void every_manager_call_returns(nigh_status expected, nigh_manager *manager);
void every_peripheral_call_returns(nigh_status expected, nigh_peripheral *peripheral);

#endif

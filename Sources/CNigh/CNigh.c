/* SwiftPM rebuilds a C target's dependents when its header changes, and a target needs a source. */
#include "nigh.h"

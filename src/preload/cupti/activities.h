// CUPTI's activity records: what the device did, and when.
#pragma once

namespace warpwhy::cupti {

/// Throws Error if CUPTI refuses.
void start_activities();

/// Adds the migrations of managed memory, once the driver has started. Returns whether the platform reports them.
bool start_migrations();

/// Writes out every record that is complete. `last` also gives up on the others.
void flush_activities(bool last = false);

}  // namespace warpwhy::cupti

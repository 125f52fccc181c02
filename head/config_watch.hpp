#pragma once

#include "core/base/loop.hpp"

namespace pastor {

/// Calls `changed` soon after anything is saved in the config folder, which need not exist yet.
class ConfigWatch {
public:
    ConfigWatch(Loop& loop, fs::path folder, Callback changed);

private:
    void watch();

    fs::path folder_;
    Callback changed_;
    int queue_;
    Timer settle_;
    Stream notices_;
};

}  // namespace pastor

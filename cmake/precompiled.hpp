// The headers that nearly every source file reads. A file still includes what it uses.
#pragma once

#include <deque>
#include <list>
#include <set>

#include "core/base/json.hpp"
#include "core/base/loop.hpp"
#include "core/base/process.hpp"
#include "core/config/config.hpp"
#include "core/protocol/frames.hpp"
#include "core/tasks/task.hpp"

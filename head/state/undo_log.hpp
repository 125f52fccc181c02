#pragma once

#include <functional>
#include <map>
#include <vector>

namespace pastor {

/// Puts memory back as it was when a transaction began. Outside one it remembers nothing.
class UndoLog {
public:
    void begin() { is_open_ = true; }

    void commit() {
        is_open_ = false;
        steps_ = {};
    }

    void roll_back() {
        for (; !steps_.empty(); steps_.pop_back()) {
            steps_.back()();
        }
        commit();
    }

    void add(std::function<void()> undo) {
        if (is_open_) {
            steps_.push_back(std::move(undo));
        }
    }

    /// Call these before the change.
    template <typename T>
    void remember(T& value) {
        add([&value, before = value] { value = before; });
    }

    template <typename Key, typename Value>
    void remember(std::map<Key, Value>& map, const Key& key) {
        if (const auto found = map.find(key); found != map.end()) {
            add([&map, key, before = found->second] { map.insert_or_assign(key, before); });
        } else {
            add([&map, key] { map.erase(key); });
        }
    }

private:
    bool is_open_ = false;
    std::vector<std::function<void()>> steps_;
};

}  // namespace pastor

#pragma once

#include <array>
#include <memory>

namespace pastor {

/// A value that shares its memory with equal ones made shortly before, so that ten
/// thousand tasks of one job hold one copy of their lists.
template <typename T>
class Shared {
public:
    Shared() = default;
    explicit Shared(T value) : value_(intern(std::move(value))) {}

    const T& operator*() const {
        static const T empty{};
        return value_ ? *value_ : empty;
    }
    const T* operator->() const { return &**this; }

    /// Each call makes a copy, which may be changed until this is next copied. Earlier references
    /// are no good afterwards.
    T& edit() {
        const auto own = std::make_shared<T>(**this);
        value_ = own;
        return *own;
    }

    bool operator==(const Shared& other) const {
        return value_ == other.value_ || **this == *other;
    }

private:
    static std::shared_ptr<const T> intern(T value) {
        thread_local std::array<std::weak_ptr<const T>, 8> recent;
        thread_local std::size_t next = 0;
        for (const auto& remembered : recent) {
            if (auto held = remembered.lock(); held && *held == value) {
                return held;
            }
        }
        auto made = std::make_shared<const T>(std::move(value));
        recent[next++ % recent.size()] = made;
        return made;
    }

    std::shared_ptr<const T> value_;
};

}  // namespace pastor

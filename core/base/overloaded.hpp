#pragma once

namespace pastor {

/// Joins one lambda for each case of a variant into a visitor.
template <typename... Cases>
struct Overloaded : Cases... {
    using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace pastor

#pragma once

// Catch2 2 and 3 have the same macros in different headers.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <string>

namespace lockstep::test {

/// The message of the `Error` that `body` throws, or "nothing was thrown".
template <class Error, class Body>
std::string messageOf(Body body) {
    try {
        body();
    } catch (const Error& error) {
        return error.what();
    }
    return "nothing was thrown";
}

}  // namespace lockstep::test

#define CHECK_CONTAINS(text, part)                         \
    do {                                                   \
        const std::string searched = (text);               \
        const std::string wanted = (part);                 \
        CAPTURE(searched, wanted);                         \
        CHECK(searched.find(wanted) != std::string::npos); \
    } while (false)

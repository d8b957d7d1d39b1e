#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/common/files.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace lockstep {

enum ExitCode { Passed = 0, DesignFailed = 1, BadInput = 2, ToolFailed = 3 };

/// Declares a command's arguments. It keeps CLI11, which is slow to compile, in one source file.
class Arguments {
public:
    explicit Arguments(CLI::App& app) : app_(app) {}

    void flag(const std::string& name, bool& value, const std::string& help);
    void text(const std::string& name, const std::string& placeholder, std::string& value,
              const std::string& help);
    void number(const std::string& name, const std::string& placeholder,
                std::optional<uint64_t>& value, int64_t low, int64_t high, const std::string& help);
    void real(const std::string& name, const std::string& placeholder, double& value, double low,
              double high, const std::string& help);

    /// The help names what `value` holds now as the default.
    void choice(const std::string& name, const std::vector<std::string>& choices,
                std::string& value, const std::string& help);

    /// An option that may be repeated or, without dashes in its name, the remaining words.
    void list(const std::string& name, const std::string& placeholder,
              std::vector<std::string>& values, const std::string& help);

    /// An option that takes all the words after it.
    void words(const std::string& name, const std::string& placeholder,
               std::vector<std::string>& values, const std::string& help);

    /// The options that several commands share. These two set their defaults.
    void jobs(unsigned& count);
    void engine(std::string& name);

private:
    CLI::App& app_;
};

/// What every command takes, and how it was called.
struct CommonOptions {
    /// Throws InputError, with the usage, unless the argument was given a value.
    void require(const std::string& argument, bool given) const;

    /// Throws InputError, so that long work does not end in results that cannot be written.
    void requireWritableOut() const;

    /// The command and its arguments as they were given, but for these options.
    std::vector<std::string> wordsWithout(const std::vector<std::string>& options) const;

    std::string program;
    bool json = false;
    std::string out = "out";
    bool outGiven = false;
    const CLI::App* parsed = nullptr;
};

class Subcommand {
public:
    virtual ~Subcommand() = default;
    virtual void declare(Arguments& arguments) = 0;

    /// Prints to standard output. Throws InputError or ToolError.
    virtual ExitCode run(const CommonOptions& common) = 0;
};

/// What --help says of a command, beside its own options.
struct CommandHelp {
    std::string name;
    std::string synopsis;  ///< its operands, and the options that it cannot do without
    std::string summary;
    std::string out = "Not used by this command";
};

/// Adds a command before main() runs.
bool addSubcommand(const CommandHelp& help, std::unique_ptr<Subcommand> command);

}  // namespace lockstep

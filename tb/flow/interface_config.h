#pragma once

#include "models/formats/yaml.h"
#include "tb/kernel/interface.h"

namespace lockstep {

/// The clocks, resets and streams of a block's YAML file.
Interface readInterface(const Yaml& root);

}  // namespace lockstep

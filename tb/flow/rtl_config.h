#pragma once

#include "models/formats/yaml.h"
#include "tb/flow/recipe.h"

namespace lockstep {

/// The `rtl` section of a block's YAML file, whose paths are relative to `folder`.
RtlSources readRtlSources(const Yaml& rtl, const fs::path& folder);

}  // namespace lockstep

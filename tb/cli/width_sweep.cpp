#include "tb/cli/width_sweep.h"

#include <cmath>

#include "models/int8/folding.h"
#include "models/int8/width_study.h"
#include "tb/flow/progress.h"

namespace lockstep {
namespace {

const std::vector<unsigned> SweptBits = {1, 2, 3, 4, 5, 6, 7, 8, 12, 16, LiteRtBits};

/// The sweep shows the area of the array at its default size.
constexpr size_t ShownSize = 16;

Json areaAt(const std::vector<ArrayArea>& areas, unsigned bits) {
    const ArrayArea* least = nullptr;
    const ArrayArea* full = nullptr;
    for (const ArrayArea& area : areas) {
        if (area.shape.pes != ShownSize || area.shape.macs != ShownSize) continue;
        if (area.shape.multWidth == MaxMultWidth) full = &area;
        if (area.shape.multWidth == bits &&
            (least == nullptr || area.transistors < least->transistors))
            least = &area;
    }
    if (least == nullptr || full == nullptr) return nullptr;
    return {
        {"transistors", least->transistors},
        {"share", static_cast<double>(least->transistors) / static_cast<double>(full->transistors)},
        {"gate_depth", least->gateDepth},
        {"luts", least->luts},
        {"dsps", least->dsps},
        {"multiplier_free", least->multiplierFree}};
}

/// The steps of one sweep.
class Sweeper {
public:
    Sweeper(const Network& network, const Samples& samples, unsigned threads)
        : network_(network),
          labelled_(!samples.labels.empty()),
          progress_("swept", SweptBits.size() + 2 * network.layers.size()),
          study_(network, samples, threads) {}

    Json scoreWidths(const std::vector<ArrayArea>& areas) {
        const Folder folder(network_);
        Json rows;
        for (const unsigned bits : SweptBits) {
            Json row = {{"bits", bits}};
            const Arithmetic nearest = narrow(bits);
            const bool possible = fitsAll(nearest);
            const auto add = [&](const char* variant, const Network& which, const Arithmetic& how) {
                const Score score = study_.score({which, Widths(which.layers.size(), how)});
                scores_[variant][bits] = score;
                row[variant] = scoreJson(score);
            };
            for (const char* variant : SweepVariants) row[variant] = nullptr;
            if (possible) {
                add("nearest", network_, nearest);
                add("truncated", network_, {bits, Mantissa::Truncate, Rounding::HalfUp});
                add("folded", folder.fold(bits), nearest);
            }
            row["area"] = areaAt(areas, bits);
            rows.push_back(row);
            progress_.finishOne(false);
        }
        return rows;
    }

    /// Without labels, half-up rounding alone already disagrees a little with LiteRT, which no
    /// width can mend. So the goal starts from there.
    void setGoal(double tolerance, double maxError) {
        const Score base = labelled_ ? study_.reference() : scores_.at("nearest").at(LiteRtBits);
        goal_.leastAccuracy = std::max(0.0, base.accuracy - tolerance / 100);
        if (maxError >= 0 || !labelled_)
            goal_.mostRmsError = maxError >= 0 ? maxError : base.rmsError + 1;
    }

    Json goalJson() const {
        return {{"accuracy", accuracyJson(goal_.leastAccuracy)},
                {"rms_error", std::isinf(goal_.mostRmsError) ? Json() : Json(goal_.mostRmsError)}};
    }

    /// The narrowest that meets the goal with the next width, so that one lucky score is not
    /// enough.
    std::optional<unsigned> leastBits(const char* variant) {
        const std::map<unsigned, Score>& scores = scores_[variant];
        for (auto one = scores.begin(); one != scores.end(); ++one) {
            const auto wider = std::next(one);
            if (goal_.metBy(one->second) && (wider == scores.end() || goal_.metBy(wider->second)))
                return one->first;
        }
        return std::nullopt;
    }

    Json studyLayers(unsigned bits) {
        const std::vector<LayerError> errors = study_.layerErrors(narrow(bits));
        std::vector<double> sensitivities;
        while (sensitivities.size() < errors.size()) {
            sensitivities.push_back(study_.sensitivity(sensitivities.size(), narrow(bits)));
            progress_.finishOne(false);
        }
        if (const auto start = leastBits("nearest")) {
            widths = study_.leastWidths(narrow(*start), sensitivities, goal_,
                                        [&] { progress_.finishOne(false); });
        }
        Json rows;
        for (size_t i = 0; i < errors.size(); ++i) {
            const Layer& layer = network_.layers[i];
            rows.push_back({{"index", layer.operatorIndex},
                            {"operator", layer.kind},
                            {"kernel", layer.describe()},
                            {"multiplier_error", errors[i].multiplier},
                            {"rounding_error", errors[i].rounding},
                            {"error", errors[i].total},
                            {"sensitivity", sensitivities[i]},
                            {"least_bits", widths.empty() ? Json() : Json(widths[i].bits)}});
        }
        return rows;
    }

    Json referenceJson() const { return scoreJson(study_.reference()); }
    Json perLayerJson() const { return scoreJson(study_.score({network_, widths})); }

    Widths widths;  ///< empty where no width meets the goal

private:
    static Arithmetic narrow(unsigned bits) { return {bits, Mantissa::Nearest, Rounding::HalfUp}; }

    bool fitsAll(const Arithmetic& arithmetic) const {
        return std::all_of(network_.layers.begin(), network_.layers.end(),
                           [&](const Layer& layer) { return fits(layer, arithmetic); });
    }

    /// With one output value there are no classes, and every width would agree.
    Json accuracyJson(double accuracy) const {
        return countOf(network_.sampleShape(network_.logits)) == 1 ? Json() : Json(accuracy);
    }

    Json scoreJson(const Score& score) const {
        return {{"accuracy", accuracyJson(score.accuracy)}, {"rms_error", score.rmsError}};
    }

    const Network& network_;
    bool labelled_;
    Progress progress_;
    WidthStudy study_;
    std::map<std::string, std::map<unsigned, Score>> scores_;
    Goal goal_;
};

}  // namespace

SweepResult sweepWidths(const Network& network, const Samples& samples,
                        const std::vector<ArrayArea>& areas, const SweepRequest& request,
                        unsigned threads) {
    Sweeper sweeper(network, samples, threads);
    Json report = {{"version", 1},
                   {"engine", "model"},
                   {"samples", samples.count},
                   {"metric", samples.labels.empty() ? "agreement" : "top1"},
                   {"reference", sweeper.referenceJson()},
                   {"widths", sweeper.scoreWidths(areas)}};
    sweeper.setGoal(request.tolerance, request.maxError);
    report["goal"] = sweeper.goalJson();
    for (const char* variant : SweepVariants)
        report["least_bits"][variant] = orNull(sweeper.leastBits(variant));
    report["error_bits"] = request.errorBits;
    report["layers"] = sweeper.studyLayers(request.errorBits);
    report["per_layer"] = sweeper.widths.empty() ? Json() : sweeper.perLayerJson();
    return {report, sweeper.widths};
}

}  // namespace lockstep

// How libsndfile must be shown an audio file to read all of it, and how long it then is.
#pragma once

#include "sound.hpp"

namespace clweave::io {

struct AudioSurvey {
    SoundView view;
    int64_t frames = 0;
    bool is_ordered = false; ///< seeking fails, or changes the samples that follow
    double centre = 0;
    std::vector<std::string> warnings;

    [[nodiscard]] size_t bytes() const { return view.stretches.size() * sizeof view.stretches[0]; }
};

/// Refuses a file that is cut off, or is several end to end.
AudioSurvey survey_audio(const File& file);

} // namespace clweave::io

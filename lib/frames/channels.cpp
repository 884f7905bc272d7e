#include "frames/channels.hpp"

#include <algorithm>

namespace weft::detail {

using Viewer = ChannelWindow::Viewer;

MessageNumber ChannelLog::kept(MessageNumber number) const {
    return std::clamp(number, window().first_kept, total());
}

MessageNumber ChannelLog::place_of(const ChannelReader& reader) const {
    return reader.has_lapsed ? total() : kept(reader.next.value_or(frame_start_));
}

MessageNumber ChannelLog::end_of_due(bool is_local) const noexcept {
    return type_->hold_back != nullptr ? type_->hold_back(value_, !is_local) : total();
}

void ChannelLog::show(Viewer viewer, MessageNumber begin, MessageNumber end) const noexcept {
    ChannelWindow& shown = window();
    shown.viewer = viewer;
    shown.begin = begin;
    shown.end = end;
}

void ChannelLog::show_to_outside() const noexcept {
    show(Viewer::outside, frame_start_);
}

void ChannelLog::open_for(const ChannelReader& reader) const {
    const MessageNumber begin = kept(reader.next.value_or(frame_start_));
    show(Viewer::step, begin, std::max(begin, end_of_due(reader.is_local)));
}

void ChannelLog::close_for(ChannelReader& reader, bool has_seen, std::uint64_t patience) {
    if (has_seen) {
        if (const ChannelWindow& shown = window();
            !reader.is_local && shown.begin > kept(reader.next.value_or(frame_start_))) {
            frame_start_ = std::max(frame_start_, shown.begin); // The step has called `clear`.
        }
        reader = {window().end, patience, false, reader.is_local};
    }
    show_to_outside();
}

void Channels::bind(const WorldDescription& description, const Resources& resources,
                    const ProvisionalMap* provisional) {
    provisional_ = provisional;
    for (const ResourceSource& source : description.resources) {
        const Component& resource = (*resources.types())[resources.id_of(*source.type)];
        if (source.channel != nullptr && (provisional != nullptr || resource.is_stored())) {
            all_.emplace_back(resource, *source.channel, resources.value(resource.id))
                .window()
                .provisional = provisional;
            ids_.add(resource.id);
        }
    }
}

ChannelLog* Channels::find(ComponentId id) {
    const auto is_it = [&](const ChannelLog& channel) { return channel.resource().id == id; };
    return ids_.has(id) ? &*std::ranges::find_if(all_, is_it) : nullptr;
}

std::shared_ptr<ChannelReader> Channels::reader(ChannelLog& channel, const ReaderKey& key,
                                                bool is_local) {
    std::shared_ptr<ChannelReader> place = find_or_add(channel, key, is_local);
    if (const std::lock_guard lock(mutex_); place->is_tentative) {
        place->is_tentative = false;
        place->patience = ChannelReader::most_turns;
    }
    return place;
}

void Channels::expect_job(const ReaderKey& key, bool is_local) {
    for (ChannelLog& channel : all_) {
        static_cast<void>(find_or_add(channel, key, is_local));
    }
}

std::shared_ptr<ChannelReader> Channels::find_or_add(ChannelLog& channel, const ReaderKey& key,
                                                     bool is_local) {
    const std::lock_guard lock(mutex_);
    if (const auto found = channel.readers_.find(key); found != channel.readers_.end()) {
        return found->second;
    }
    std::shared_ptr<ChannelReader> added = make_reader_();
    *added = {.next = std::nullopt,
              .patience = ChannelReader::most_tentative_turns,
              .is_local = is_local,
              .is_tentative = true};
    return channel.readers_[key] = std::move(added);
}

void Channels::forget(const std::string& clock, const StepKey* step) noexcept {
    const std::lock_guard lock(mutex_);
    for (ChannelLog& channel : all_) {
        std::erase_if(channel.readers_, [&](const auto& entry) {
            return entry.first.clock == clock && (step == nullptr || entry.first.step == *step);
        });
    }
}

std::vector<Entity> ChannelLog::shown_targets() const {
    std::vector<Entity> targets;
    for (MessageNumber letter = kept(window().begin); letter < std::min(window().end, total());
         ++letter) {
        targets.push_back(type_->target(value_, letter));
    }
    return targets;
}

void Channels::note_named(ComponentId id) {
    const std::lock_guard lock(mutex_);
    named_.add(id);
}

void Channels::begin_frame(bool moves_all) {
    const std::lock_guard lock(mutex_);
    for (ChannelLog& channel : all_) {
        if (!moves_all && !channel.resource().is_local()) {
            continue;
        }
        // A job that looks for the first time in this frame sees what came after the last one.
        MessageNumber first = channel.frame_end_;
        for (const auto& [key, reader] : channel.readers_) {
            if (!reader->has_lapsed) {
                reader->next = channel.place_of(*reader);
                first = std::min(first, *reader->next);
            }
        }
        channel.type().drop_before(channel.value(), first);
        channel.frame_start_ = channel.total();
        channel.show_to_outside();
        if (channel.type().tick != nullptr && !named_.has(channel.resource().id)) {
            channel.type().tick(channel.value());
        }
    }
}

void Channels::end_frame(bool moves_all) noexcept {
    const std::lock_guard lock(mutex_);
    for (ChannelLog& channel : all_) {
        const MessageNumber total = channel.total();
        if ((!moves_all && !channel.resource().is_local()) ||
            std::exchange(channel.frame_end_, total) == total) {
            continue;
        }
        for (const auto& [key, reader] : channel.readers_) {
            const std::uint64_t unread = total - channel.place_of(*reader);
            reader->patience -= unread > 0 && reader->patience > 0 ? 1U : 0U;
            if (reader->patience == 0 && unread > ChannelReader::most_unread) {
                *reader = {std::nullopt, 0, true, reader->is_local, reader->is_tentative};
            }
        }
    }
}

void Channels::show_to_job(ChannelLog& channel) noexcept {
    const std::lock_guard lock(mutex_);
    const auto found = channel.readers_.find(job_->key);
    channel.job_start_ = channel.kept(found != channel.readers_.end()
                                          ? found->second->next.value_or(channel.frame_start_)
                                          : channel.frame_end_);
    // Unless messages wait, the job also sees those that it sends itself.
    const MessageNumber due = std::max(channel.job_start_, channel.end_of_due(job_->is_local));
    channel.job_end_ = due < channel.total() ? due : ChannelWindow::open;
    channel.show(Viewer::world_job, channel.job_start_, channel.job_end_);
    channel.window().seen = ChannelWindow::open;
}

void Channels::note_job(ChannelLog& channel) {
    const ChannelWindow& shown = channel.window();
    if (job_ == nullptr || shown.viewer != Viewer::world_job) {
        return;
    }
    const bool has_cleared = shown.begin > channel.job_start_;
    if (has_cleared && !job_->is_local) {
        channel.frame_start_ = std::max(channel.frame_start_, shown.begin);
    }
    if (const MessageNumber seen = shown.seen; seen != ChannelWindow::open || has_cleared) {
        const MessageNumber next =
            std::max(seen != ChannelWindow::open ? std::min(seen, shown.end) : 0, shown.begin);
        ChannelReader& place = *find_or_add(channel, job_->key, job_->is_local);
        if (place.has_lapsed) {
            job_->missed = &channel.resource();
            job_->was_first_look = place.is_tentative;
        }
        const std::lock_guard lock(mutex_);
        place = {next, job_->patience, false, job_->is_local};
    }
    channel.job_start_ = shown.begin;
}

void Channels::begin_job(Job& job) {
    job_ = &job;
    for (ChannelLog& channel : all_) {
        show_to_job(channel);
    }
}

void Channels::end_job() {
    for (ChannelLog& channel : all_) {
        note_job(channel);
        if (ChannelReader& place = *find_or_add(channel, job_->key, job_->is_local);
            place.is_tentative) {
            place = {channel.end_of_due(job_->is_local), ChannelReader::most_tentative_turns, false,
                     job_->is_local, true};
        }
    }
    abandon_steps();
}

void Channels::abandon_steps() noexcept {
    job_ = nullptr;
    std::ranges::for_each(all_, &ChannelLog::show_to_outside);
}

StoredChannel Channels::show_stored(ChannelLog& channel, ChannelLog::Extent extent) {
    note_job(channel);
    const std::lock_guard lock(mutex_);
    const MessageNumber total = channel.total();
    const bool is_all = extent != ChannelLog::Extent::simulation;
    StoredChannel stored;
    std::uint64_t count = 0;
    bool has_readers = false;
    for (const auto& [key, reader] : channel.readers_) {
        if (reader->is_local || (reader->is_tentative && extent != ChannelLog::Extent::all)) {
            continue;
        }
        has_readers = true;
        if (is_all || key.step.group || is_named(key.clock)) {
            stored.readers.push_back({key, total - channel.place_of(*reader), reader->patience,
                                      reader->has_lapsed, reader->is_tentative});
            count = std::max(count, stored.readers.back().unread);
        }
    }
    stored.from_frame_start = is_all ? total - channel.kept(channel.frame_start_) : 0;
    stored.from_frame_end = is_all || !has_readers ? total - channel.kept(channel.frame_end_) : 0;
    channel.show(Viewer::outside,
                 total - std::max({count, stored.from_frame_start, stored.from_frame_end}));
    return stored;
}

void Channels::show_as_before() noexcept {
    for (const ChannelLog& channel : all_) {
        if (job_ != nullptr) {
            channel.show(Viewer::world_job,
                         channel.window().viewer == Viewer::world_job ? channel.window().begin
                                                                      : channel.job_start_,
                         channel.job_end_);
        } else {
            channel.show_to_outside();
        }
    }
}

MessageNumber Channels::first_unread(ChannelLog& channel) {
    note_job(channel);
    const std::lock_guard lock(mutex_);
    std::optional<MessageNumber> first;
    for (const auto& [key, reader] : channel.readers_) {
        if (!reader->is_local && !reader->is_tentative) {
            first = std::min(first.value_or(ChannelWindow::open), channel.place_of(*reader));
        }
    }
    return first.value_or(channel.kept(channel.frame_end_));
}

MessageNumber Channels::end_of_read(ChannelLog& channel) {
    const std::lock_guard lock(mutex_);
    MessageNumber end = 0;
    for (const auto& [key, reader] : channel.readers_) {
        if (!reader->is_tentative && (job_ == nullptr || key != job_->key)) {
            end = std::max(end, reader->next.value_or(0));
        }
    }
    return channel.kept(end);
}

std::vector<std::shared_ptr<ChannelReader>> Channels::reserve(ChannelLog& channel,
                                                              const StoredChannel& stored) {
    std::vector<std::shared_ptr<ChannelReader>> held;
    held.reserve(stored.readers.size());
    for (const StoredChannel::Reader& saved : stored.readers) {
        held.push_back(find_or_add(channel, saved.key, false));
    }
    return held;
}

void Channels::restore(ChannelLog& channel, const StoredChannel* stored) noexcept {
    const MessageNumber total = channel.total();
    const auto back = [&](std::uint64_t count) {
        return channel.kept(total - std::min(count, total));
    };
    channel.window().provisional = provisional_;
    channel.frame_start_ = back(stored != nullptr ? stored->from_frame_start : total);
    channel.frame_end_ = back(stored != nullptr ? stored->from_frame_end : total);
    {
        const std::lock_guard lock(mutex_);
        std::erase_if(channel.readers_, [](const auto& entry) {
            return entry.second.use_count() == 1 && !entry.second->is_local;
        });
        for (const auto& [key, reader] : channel.readers_) {
            *reader = {.next = reader->is_local ? std::optional(total) : std::nullopt,
                       .patience = reader->is_tentative ? ChannelReader::most_tentative_turns
                                                        : ChannelReader::most_turns,
                       .is_local = reader->is_local,
                       .is_tentative = reader->is_tentative};
        }
        for (std::size_t i = 0; stored != nullptr && i < stored->readers.size(); ++i) {
            const auto& [key, unread, patience, has_lapsed, is_tentative] = stored->readers[i];
            if (const auto found = channel.readers_.find(key);
                found != channel.readers_.end() && !found->second->is_local) {
                *found->second = {has_lapsed ? std::nullopt : std::optional(back(unread)), patience,
                                  has_lapsed, false, is_tentative};
            }
        }
    }
    if (job_ != nullptr) {
        show_to_job(channel);
    } else {
        channel.show_to_outside();
    }
}

} // namespace weft::detail
